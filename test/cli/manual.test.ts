import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ownRedis } from '../support/own-redis.js';
import { cli, startCli } from '../support/processes.js';

const helpOf = async (...command) => (await cli([...command, '--help'])).stdout;
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

test('the page on the command line names every command and option', async () => {
  const page = readFileSync('docs/reference/cli.md', 'utf8');
  const commands = found(await helpOf(), /^ {2}([a-z][\w-]*) \[options\]/gm);
  expect(commands).toContain('run');
  const missing = [];
  for (const command of commands) {
    const options = found(await helpOf(command), /^ {2}(?:-\w, )?(--[\w-]+)/gm);
    expect(options).toContain('--json');
    const absent = [command, ...options].filter(
      (name) => name !== '--help' && !new RegExp(`\`${name}[ \`]`).test(page),
    );
    missing.push(...absent.map((name) => `${command}: ${name}`));
  }
  expect(missing).toEqual([]);
}, 180_000);

test('the page on the HTTP API names the routes of the OpenAPI document, and no others', async () => {
  const server = await ownRedis();
  await server.start();
  const api = startCli(['serve', '--port', '0', '--redis', server.url]);
  const { url } = await api.logged('serving');
  await expect.poll(async () => (await fetch(new URL('/readyz', url))).status).toBe(200);
  const reply = await fetch(new URL('/openapi.json', url));
  const routes = Object.entries((await reply.json()).paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const page = readFileSync('docs/reference/http.md', 'utf8');
  expect(new Set(found(page, /`([A-Z]+ \/v1\/[^`]+)`/g))).toEqual(new Set(routes));
  await api.stop();
});
