import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/journal.js';
import { startNode } from '../support/processes.js';

/** Runs the set-up script in an empty clone, with only stand-ins for `programs` on the PATH. */
async function setUp(programs) {
  const { cwd, file } = project({ 'package-lock.json': '{}' });
  mkdirSync(file('bin'));
  symlinkSync('/usr/bin/env', file('bin/env'));
  const scripts = {
    sudo: 'exec "$@"',
    npm: 'echo npm "$@" >> calls',
    'valkey-server': '',
    brew: 'echo brew "$@" >> calls; /bin/cp bin/npm bin/redis-server',
    'apt-get': 'echo apt-get "$@" >> calls; /bin/cp bin/npm bin/redis-server',
  };
  for (const program of ['sudo', 'npm', ...programs]) {
    writeFileSync(file(`bin/${program}`), `#!/bin/sh\n${scripts[program]}\n`);
    chmodSync(file(`bin/${program}`), 0o755);
  }
  const ended = await startNode([resolve('scripts/setup.js')], { cwd, env: { PATH: file('bin') } })
    .ended;
  return { ...ended, calls: readFileSync(file('calls'), 'utf8') };
}

test.each([
  ['apt-get', /^npm ci .*\napt-get .*update\napt-get .*install .*redis-server\nnpm run .*build\n$/],
  ['brew', /^npm ci .*\nbrew install redis\nnpm run .*build\n$/],
])('set-up installs Redis with %s, and says so', async (installer, calls) => {
  expect(await setUp([installer])).toMatchObject({
    status: 0,
    calls: expect.stringMatching(calls),
    stderr: expect.stringContaining('no redis-server found; installing'),
  });
});

test('set-up leaves the system alone when a server is there', async () => {
  expect((await setUp(['apt-get', 'valkey-server'])).calls).not.toContain('apt-get');
});

test('set-up says what to install when it cannot', async () => {
  expect(await setUp([])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('install redis-server or'),
  });
});
