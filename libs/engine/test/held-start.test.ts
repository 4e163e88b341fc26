import { existsSync, symlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../../../test/support/journal.js';
import { createWorld } from '../../../test/support/world.js';
import { spawnHeld } from '../src/processes/held-command.js';
import { lifetimeOf } from '../src/processes/ending.js';

/** A worker whose watchdog is frozen, and so cannot say that it knows of an attempt. */
async function withFrozenWatchdog() {
  const world = await createWorld();
  const { cwd, file, journal } = project();
  await world.startWorker({ allowCommands: true, handlers: file('handlers.ts') });
  const { watchdogPid } = world.logs.find((line) => line.watchdogPid);
  process.kill(watchdogPid, 'SIGSTOP');
  onTestFinished(
    () => void process.kill(world.logs.findLast((l) => l.watchdogPid).watchdogPid, 'SIGCONT'),
  );

  const start = async (options) => {
    const jobs = { a: { command: 'touch begun', workingDir: cwd, ...options } };
    await world.ledger.schedules.apply({}, { jobs });
    const { id } = await world.ledger.enqueue('note', null, { isolation: 'process', ...options });
    return [(await world.runs('a'))[0].id, id];
  };
  return { world, watchdogPid, start, begun: () => [existsSync(file('begun')), journal().length] };
}

test('neither a command nor an isolated handler begins before the watchdog knows of it', async () => {
  const { world, start, begun } = await withFrozenWatchdog();
  for (const id of await start({ attemptTimeoutSeconds: 0.5, backoffLimit: 0 }))
    await world.reaches(id, { state: 'failed', attemptHistory: [{ cause: 'Timeout' }] });
  expect(begun()).toEqual([false, 0]);
});

test('they begin once a watchdog that was killed meanwhile has been replaced', async () => {
  const { world, watchdogPid, start, begun } = await withFrozenWatchdog();
  const ids = await start();
  for (const id of ids) await world.reaches(id, { state: 'running' });
  process.kill(watchdogPid, 'SIGKILL');
  for (const id of ids) await world.reaches(id, { state: 'succeeded', attempts: 1 });
  expect(begun()).toEqual([true, 1]);
});

test('a held command ends without beginning when its worker lets go of it', async () => {
  const { cwd, file } = project();
  const { child, abandon } = await spawnHeld(['touch', 'begun'], { cwd, env: process.env });
  abandon();
  await lifetimeOf(child).exited;
  expect([child.exitCode, existsSync(file('begun'))]).toEqual([1, false]);
});

const ODD_VARIABLES = {
  'log.level': 'hunter2 ${v0} \\n "a" #b\nc',
  IFS: ':',
  OPTIND: 'x',
  PWD: '/elsewhere',
  PPID: '',
  v0: 'mine',
};

test.each([
  ['env', { A: 'b' }],
  ['env', ODD_VARIABLES],
  ['./a=b', ODD_VARIABLES],
  ['a=b', { ...ODD_VARIABLES, PATH: '.' }],
])('%s gets exactly its environment, which is in no arguments (%#)', async (program, env) => {
  const { cwd, file } = project();
  symlinkSync('/usr/bin/env', file('a=b'));
  const { child, begin } = await spawnHeld([program, '-0', 'LAST=$1 "x"'], { cwd, env });
  expect(child.spawnargs.join(' ')).not.toContain('hunter2');
  begin();
  const expected = Object.entries(env).map(([name, value]) => `${name}=${value}\0`);
  expect(await text(child.stdout)).toBe(`${expected.join('')}LAST=$1 "x"\0`);
});

test('if no watchdog can start, a command fails and says so', async () => {
  const world = await createWorld();
  const { cwd, file } = project();
  vi.spyOn(process, 'execPath', 'get').mockReturnValue(file('no-node'));
  await world.startWorker({ allowCommands: true });
  const jobs = { a: { command: 'touch begun', workingDir: cwd, backoffLimit: 0 } };
  await world.ledger.schedules.apply({}, { jobs });
  const [{ id }] = await world.runs('a');
  const error = expect.stringContaining('watchdog cannot start');
  await world.reaches(id, { state: 'failed', attemptHistory: [{ cause: 'Error', error }] });
  expect(existsSync(file('begun'))).toBe(false);
});
