import { expect } from 'vitest';
import { startNode } from '../../support/processes.js';

const MAIN = 'node_modules/cronledger/dist/apps/cli/src/main.js';

const FILES = {
  'schedules.json': {
    schedules: {
      greeting: { cron: '* * * * * *', job: 'greet', isolation: 'process' },
      echo: { cron: '* * * * * *', command: ['echo', 'hello'] },
    },
  },
  'handlers.ts': `import { handle, type RunContext } from 'cronledger';
    export default [handle('greet', (run: RunContext) => run.log('hello, world'))];`,
};

/** A TypeScript handler and a command run on a private Redis, and the API and both dashboards are served. */
export async function expectCommandLineWorks({ cwd, sh, write }) {
  write(FILES);
  const flags = ['--handlers', 'handlers.ts', '--allow-commands', '--port', '0'];
  const run = startNode([MAIN, 'run', 'schedules.json', ...flags], { cwd });
  await expect.poll(() => run.stderr, { timeout: 120_000 }).toMatch(/hello, world|^error/);
  expect(run.stderr).toContain('hello, world');
  for (const name of ['greeting', 'echo'])
    await expect.poll(() => sh('cronledger', 'runs', name)).toContain('succeeded');

  const { url } = await run.logged('serving');
  const get = (path) => fetch(url + path);
  const post = (path, body) =>
    fetch(url + path, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  expect(await (await get('/v1/schedules/greeting')).json()).toMatchObject({ name: 'greeting' });
  expect(await (await get('/v1/schedules/none')).json()).toMatchObject({ code: 'NotFound' });
  expect(await (await post('/v1/runs', '{"job":1}')).json()).toMatchObject({
    code: 'InvalidInput',
  });
  expect((await post('/v1/runs', '{"job":"later"}')).status).toBe(201);
  expect((await (await get('/openapi.json')).json()).paths).toHaveProperty('/v1/runs');
  expect(await (await get('/main.js')).text()).toContain('Needs attention');
  expect((await get('/queues')).status).toBe(200);
  expect((await run.stop()).status).toBe(0);
}
