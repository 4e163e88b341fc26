// No engine runs in CI, so this holds the files to the source tree and to the real command line.
import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cli } from '../support/processes.js';

const dockerfile = readFileSync('docker/Dockerfile', 'utf8');

test('the image copies only what exists, holds all that the package does, and is not root', () => {
  const copied = [...dockerfile.matchAll(/^COPY (?!--from)(.*) \S+$/gm)].flatMap(([, paths]) =>
    paths.split(' '),
  );
  expect(copied.filter((path) => !existsSync(path))).toEqual([]);
  const last = dockerfile.slice(dockerfile.lastIndexOf('FROM '));
  const { files } = JSON.parse(readFileSync('package.json', 'utf8'));
  const needed = files
    .filter((path) => !/^!|^docs|schema/.test(path))
    .map((path) => path.replace(/^dist.*/, 'dist'));
  for (const path of needed) expect(last).toContain(path);
  expect(last).toMatch(/^USER (?!root|0)/m);
});

test("Compose's commands use options that exist", async () => {
  const { services } = parse(readFileSync('docker/compose.yaml', 'utf8'), { merge: true });
  const commands = Object.values(services).flatMap(({ build, command }) =>
    build ? [command] : [],
  );
  expect(commands.map(([name]) => name)).toEqual(['apply', 'producer', 'worker', 'serve']);
  for (const [name, ...args] of commands) {
    const { stdout } = await cli([name, '--help']);
    for (const flag of args.filter((arg) => /^--/.test(arg))) expect(stdout).toContain(`${flag} `);
  }
});
