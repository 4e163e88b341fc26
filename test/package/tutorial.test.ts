// Follows the tutorial as a reader does: its own commands and files, from a real `nest new` on.
import { exec } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { blocksOf } from '../docs/blocks.js';
import { freePort, ownRedis } from '../support/own-redis.js';
import { startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';

const blocks = (language) => blocksOf('docs/getting-started/tutorial.md', language);

/** The tutorial's one block of commands that has this text. */
function step(text) {
  const found = blocks('sh').filter((block) => block.includes(text));
  expect(found, text).toHaveLength(1);
  return found[0];
}

async function sh(cwd, script, env) {
  const options = { cwd, env: { ...process.env, NO_COLOR: '1', ...env } };
  const failed = ({ message, stdout }) => Promise.reject(new Error(message + stdout));
  return (await promisify(exec)(`set -e\n${script}`, options).catch(failed)).stdout;
}

test('the tutorial leads to a tested, deployed and monitored schedule', async () => {
  const folder = scratchFolder();
  const cwd = join(folder, 'billing');
  await sh('.', `npm pack --ignore-scripts --pack-destination '${folder}'`);
  await sh(folder, step('new billing'));
  for (const code of blocks('ts')) writeFileSync(join(cwd, /^\/\/ (\S+)/.exec(code)[1]), code);

  expect(await sh(cwd, step('npm test'))).toMatch(/Tests +4 passed/);

  const redis = await ownRedis({ appendfsync: 'always' });
  await redis.start();
  const env = { REDIS_URL: redis.url };
  await sh(cwd, step('npm run build'));
  const ports = [await freePort(), await freePort()];
  const entry = step('PORT=3001').split(/\s/)[2];
  const replicas = ports.map((PORT) => startNode([entry], { cwd, env: { ...env, PORT } }));
  const get = (port, path) => fetch(`http://127.0.0.1:${port}/${path}`).then((got) => got.text());
  for (const port of ports)
    await expect.poll(() => get(port, 'health'), { timeout: 90_000 }).toContain('"status":"ok"');

  const trigger = () => sh(cwd, step('cronledger trigger'), env);
  const runs = async (filter) =>
    JSON.parse(await sh(cwd, `npx cronledger runs ${filter} --json`, env));
  const invoices = () => runs('--job invoice');
  expect(await trigger()).toContain('monthly-invoices');
  await expect.poll(invoices).toMatchObject([{ state: 'succeeded' }, { state: 'succeeded' }]);
  const scraped = await Promise.all(ports.map((port) => get(port, 'metrics')));
  expect(scraped.join()).toMatch(/cronledger_run_outcomes_total\{.*job_name="invoice"/);

  await replicas[0].stop('SIGINT');
  await trigger();
  const triggered = () => runs('monthly-invoices');
  await expect.poll(triggered).toMatchObject([{ state: 'succeeded' }, { state: 'succeeded' }]);
  expect(await invoices()).toHaveLength(2);
  expect(await sh(cwd, step('cronledger doctor'), env)).not.toMatch(/problem|warning/);

  await replicas[1].stop();
  const charged = replicas.flatMap(({ stdout }) => stdout.match(/charged \w+/g) ?? []);
  expect(charged.sort()).toEqual(['charged acme', 'charged globex']);
}, 900_000);
