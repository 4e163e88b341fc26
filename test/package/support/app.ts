import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { isRunning, startNode } from '../../support/processes.js';
import { createWorld } from '../../support/world.js';

const FOLDER = 'test/package/app';

const asEsModule = (text) =>
  text.replace(/from '(\.\/.*)'/g, "from '$1.js'").replace('__filename', 'import.meta.url');

/** The files of a small application, written as a project on that version of Nest would have them. */
export function appFiles(nest) {
  return Object.fromEntries(
    readdirSync(FOLDER).map((name) => {
      const text = readFileSync(`${FOLDER}/${name}`, 'utf8');
      return [`src/${name}`, nest === 11 ? text : asEsModule(text)];
    }),
  );
}

export const envOf = ({ redis, prefix }) => ({ REDIS_URL: redis, PREFIX: prefix });

/** Starts that application with Node's `args`, on a ledger of its own. */
export async function startApp(cwd, args, env) {
  const world = await createWorld();
  const app = startNode(args, { cwd, env: { ...envOf(world), ...env } });
  const output = () => app.stdout + app.stderr;
  await expect.poll(output, { timeout: 120_000 }).not.toBe('');
  expect(output()).toBe('started\n');
  return { world, app };
}

/** Its `spin` handler uses a provider and then never yields, so only a kill can end it. */
export async function expectKillsHungHandler(cwd, args) {
  const { world, app } = await startApp(cwd, args);
  const limits = { activeDeadlineSeconds: 3, terminationGracePeriodSeconds: 0 };
  const { id } = await world.ledger.enqueue('spin', null, limits);
  await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded' });
  await expect.poll(() => world.output(id)).toContainEqual(expect.stringMatching(/^sent to/));
  const pid = Number(/sent to (\d+)/.exec(await world.output(id))[1]);
  expect(pid).not.toBe(app.pid);
  await expect.poll(() => isRunning(pid)).toBe(false);

  const next = await world.ledger.enqueue('digest', { to: 'ada' }, { isolation: 'process' });
  await world.reaches(next.id, { result: 'sent to ada' });
  await app.stop();
}
