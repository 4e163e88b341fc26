import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { consecutive, project } from '../support/journal.js';
import { cliJson, isRunning, startCli } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';

const FILE = `schedules:
  beat: { every: 1s, job: note, catchUp: all, runOnStart: true, backoff: { seconds: 0 } }
  yearly: { cron: "@yearly", job: note }
`;

function startRun(folder, ...flags) {
  return startCli(['run', 'schedules.yaml', '--handlers', 'handlers.ts', ...flags], folder);
}

test('stopped, killed and started again on one folder, it loses and repeats nothing', async () => {
  const folder = project({ 'schedules.yaml': FILE });
  const { journal } = folder;
  const runFor = (count) =>
    expect.poll(() => journal().length).toBeGreaterThan(journal().length + count);

  const first = startRun(folder);
  await runFor(2);
  expect((await first.stop()).status).toBe(0);
  const [schedules, history] = [
    await cliJson(['schedules'], folder),
    await cliJson(['runs'], folder),
  ];
  expect(schedules.map(({ name }) => name)).toEqual(['beat', 'yearly']);

  const second = startRun(folder);
  await second.logged('0 created, 0 updated, 0 removed, 2 unchanged');
  await runFor(2);
  await second.stop('SIGKILL');

  const third = startRun(folder);
  await third.logged('2 unchanged');
  await runFor(3);
  const live = await cliJson(['runs', 'beat', '--state', 'succeeded'], folder);
  await third.stop('SIGINT');

  expect(live).toEqual(
    expect.arrayContaining(history.filter(({ state }) => state === 'succeeded')),
  );
  expect((await cliJson(['schedules'], folder))[0].createdAt).toBe(schedules[0].createdAt);
  // Attempts are at least once: if the kill cut one off, its retry stands for that tick.
  const cutOff = live.filter(({ attempts }) => attempts > 1);
  expect(cutOff.map(({ attemptHistory }) => attemptHistory[0].cause)).toBeOneOf([
    [],
    ['WorkerLost'],
  ]);
  const [start, ...ticks] = journal().filter(
    ({ id, attempt }) => id !== cutOff[0]?.id || attempt > 1,
  );
  const seconds = consecutive(Math.floor(start.second) + 1, ticks.length);
  expect(start.id).toMatch(/^run_/);
  expect(ticks.map(({ id }) => id)).toEqual(seconds.map((second) => `beat-${second}`));
});

test('a second run on the folder is refused, and the first goes on', async () => {
  const folder = project({ 'schedules.yaml': FILE });
  const runs = [startRun(folder), startRun(folder)];
  const refused = await Promise.race(runs.map(({ ended }) => ended));
  expect(refused).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: another .* is using/),
  });

  await expect.poll(() => folder.journal().length).toBeGreaterThan(folder.journal().length + 1);
  const statuses = await Promise.all(runs.map(async (run) => (await run.stop()).status));
  expect(statuses.sort()).toEqual([0, 1]);
});

test('its Redis ends when it is killed, even with the folder deleted and deep', async () => {
  const folder = project({ 'schedules.yaml': FILE });
  const dataDir = folder.file(`${'deep/'.repeat(25)}data?`);
  const run = startRun(folder, '--data-dir', dataDir);
  const { redisPid } = await run.logged('private Redis');
  await run.logged('succeeded');
  expect(await cliJson(['schedules', '--data-dir', dataDir], folder)).toHaveLength(2);
  expect(isRunning(redisPid)).toBe(true);

  rmSync(folder.file('deep'), { recursive: true });
  await run.stop('SIGKILL');
  await expect.poll(() => isRunning(redisPid)).toBe(false);
});

test('it fails loudly when its Redis dies', async () => {
  const run = startRun(project({ 'schedules.yaml': FILE }));
  const { redisPid } = await run.logged('private Redis');
  await run.logged('succeeded');
  process.kill(redisPid, 'SIGKILL');
  expect(await run.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('the private Redis has ended'),
  });
});

test('it owns by file and prunes, and says what it cannot run', async () => {
  const folder = project({ 'schedules.yaml': FILE });
  const first = startRun(folder);
  await first.logged('working');
  await first.stop();

  writeFileSync(folder.file('schedules.yaml'), 'schedules: { shell: { every: 1h, command: ls } }');
  writeFileSync(
    folder.file('more.yaml'),
    'schedules: { yearly: { cron: "@yearly", job: other, queue: q } }',
  );
  const second = startRun(folder, 'more.yaml', '--port', '0');
  await second.logged('1 created, 1 updated, 1 removed');
  await second.logged('will wait .* --allow-commands');
  await second.logged('will wait for a handler for "other"');
  expect((await second.logged('working')).queues).toEqual(['default', 'q']);
  const { port } = await second.logged('serving');
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200);
  await second.stop();
});

test('with no Redis binary, it prints the command that installs one', async () => {
  const folder = project({ 'schedules.yaml': FILE });
  expect(await startRun({ ...folder, env: { PATH: folder.cwd } }).ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: neither .* "(sudo apt-get|brew) install redis.*\n$/),
  });
});

test('the example runs', async () => {
  const flags = [
    '--handlers',
    'examples/handlers.ts',
    '--allow-commands',
    '--data-dir',
    scratchFolder(),
  ];
  const run = startCli(['run', 'examples/schedules.yaml', ...flags]);
  await run.logged('hello, world');
  await run.logged('succeeded');
  expect(await run.stop()).toMatchObject({ status: 0, stdout: '' });
  expect(run.logs().filter(({ level }) => level > 30)).toEqual([]);
});
