import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { client } from '../../apps/api/test/serve.js';
import { mainOf, startCli, startNode, storeFlags } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

test.each([
  ['producer', [], /producing/, false],
  ['worker', ['--allow-commands'], /working/, false],
  ['api', ['--port', '0'], /serving/, true],
])('only an application that serves loads Express: %s', async (app, flags, started, loads) => {
  const cwd = scratchFolder({
    'loaded.cjs': `process.on('exit', () => console.log(Object.keys(require.cache).join('\\n')));`,
  });
  const args = [
    '--require',
    './loaded.cjs',
    mainOf(app),
    ...flags,
    ...storeFlags(await createWorld()),
  ];
  const program = startNode(args, { cwd });
  const { url } = await program.logged(started);
  if (url) await expect.poll(async () => (await client(url)('GET /readyz')).status).toBe(200);
  expect((await program.stop()).stdout.includes('/node_modules/express/')).toBe(loads);
});

test('run is not ready while only its producer has started', async () => {
  const cwd = scratchFolder({
    'register.mjs': `
      import { register } from 'node:module';
      register('./hold-worker.mjs', import.meta.url);`,
    'hold-worker.mjs': `
      import { existsSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      export async function resolve(specifier, context, next) {
        while (specifier === 'bullmq' && !existsSync('released')) await setTimeout(20);
        return next(specifier, context);
      }`,
  });
  const flags = ['--allow-commands', '--port', '0', ...storeFlags(await createWorld())];
  const program = startNode(['--import', './register.mjs', mainOf('cli'), 'run', ...flags], {
    cwd,
  });
  const call = client((await program.logged('serving')).url);
  await program.logged('producing');
  await expect.poll(async () => (await call('GET /metrics')).status).toBe(200);
  expect((await call('GET /readyz')).status).toBe(503);

  writeFileSync(join(cwd, 'released'), '');
  await expect.poll(async () => (await call('GET /readyz')).status).toBe(200);
  expect((await call('GET /v1/runs')).status).toBe(200);
});

test('while its worker drains, run has stopped producing and still serves', async () => {
  const cwd = scratchFolder({
    'handlers.mjs': `
      import { existsSync, writeFileSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      export default {
        async hold() {
          writeFileSync('started', '');
          while (!existsSync('released')) await setTimeout(20);
        },
      };`,
  });
  const world = await createWorld();
  const flags = ['--handlers', 'handlers.mjs', '--shutdown-timeout-seconds', '60', '--port', '0'];
  const program = startCli(['run', ...flags, ...storeFlags(world)], { cwd });
  const call = client((await program.logged('serving')).url);
  const roles = async () =>
    (await call('GET /v1/overview')).body.processes?.map(({ role }) => role);
  await expect.poll(roles).toContain('producer');
  const { id } = await world.ledger.enqueue('hold');
  await expect.poll(() => existsSync(join(cwd, 'started'))).toBe(true);

  program.signal('SIGTERM');
  await expect.poll(roles).not.toContain('producer');
  expect((await call(`GET /v1/runs/${id}`)).body.state).toBe('running');
  writeFileSync(join(cwd, 'released'), '');
  expect((await program.ended).status).toBe(0);
  expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'succeeded' });
});
