import { chmodSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.js';
import { project } from '../support/journal.js';
import { cli, cliJson, isRunning, startCli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

test('incident 4: failed at 10 s, its processes gone, and its record 120 s later', async () => {
  const world = await createWorld({ startAt: new Date().toISOString() });
  const folder = project({
    'job.yaml': `apiVersion: batch/v1
kind: Job
metadata:
  name: test
spec:
  activeDeadlineSeconds: 10
  completions: 5
  parallelism: 1
  backoffLimit: 4
  ttlSecondsAfterFinished: 120
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: test
          image: busybox
          command: [sh, -c, 'echo "TEST" && sleep 60']
`,
    // Stands in front of the real one, to say which processes must be gone.
    'bin/sleep': '#!/bin/sh\necho $PPID $$ >> pids\nexec /bin/sleep "$@"\n',
  });
  chmodSync(folder.file('bin/sleep'), 0o755);
  const env = { PATH: `${folder.file('bin')}:${process.env.PATH}` };
  const once = () =>
    cli(['run', 'job.yaml', '--once', '--allow-commands', ...storeFlags(world)], {
      ...folder,
      env,
    });
  const failed = {
    status: 1,
    stderr: expect.stringContaining('error: job "test" failed: DeadlineExceeded\n'),
  };
  expect(await once()).toMatchObject(failed);

  const [run] = await world.runs();
  expect(run).toMatchObject({ state: 'failed', reason: 'DeadlineExceeded', attempts: 1 });
  // Well short of the grace period, and of the 55 s for which the original lived.
  expect(Date.parse(run.attemptHistory[0].finishedAt) - Date.parse(run.startedAt)).toSatisfy(
    (ms) => ms > 9990 && ms < 20_000,
  );
  expect(await world.output(run.id)).toContain('TEST');
  expect(readFileSync(folder.file('pids'), 'utf8').trim().split(/\s/).map(isRunning)).toEqual([
    false,
    false,
  ]);

  const afterwards = (ms) => world.freeze(new Date(Date.parse(run.finishedAt) + ms).toISOString());
  afterwards(119_999);
  const producer = await world.ledger.startProducer();
  await expect.poll(() => producer.healthy).toBe(true);
  expect(await world.runs()).toHaveLength(1);
  afterwards(120_000);
  await expect.poll(() => world.runs()).toEqual([]);
  expect(await once()).toMatchObject(failed);
  expect(await world.runs()).toEqual([]);
});

test('run --once exits 0 when its jobs have succeeded, and does not run them again', async () => {
  const folder = project({
    'jobs.yaml': 'jobs: { a: { job: note }, b: { job: note, completions: 2 } }',
  });
  const once = (...flags) => cli(['run', 'jobs.yaml', '--once', ...flags], folder);
  expect(await once()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('need a handler for "note"'),
  });
  for (let start = 0; start < 2; start++)
    expect((await once('--handlers', 'handlers.ts')).status).toBe(0);
  expect(folder.journal()).toHaveLength(3);
  expect((await cliJson(['preview', 'jobs.yaml'], folder)).jobs).toEqual([
    { name: 'a' },
    { name: 'b' },
  ]);
});

test('incident 5e: a worker refuses a newer stored format by name', async () => {
  const { world, start } = await cluster();
  await world.raw.hset(world.keys.format, 'version', '3');
  expect(await start('worker', '--allow-commands').ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(
      /^error: this ledger has format version 3, .* upgrade cronledger\n$/,
    ),
  });
});

test('trigger, logs, cancel, retry, enqueue and queue, from another process', async () => {
  const { world, startWorker } = await cluster();
  const command = (...args) => cli([...args, ...storeFlags(world)]);
  const script = String.raw`printf 'a\tb\033[2J\n'; trap 'echo bye; exit' TERM; sleep 60 & wait`;
  await world.ledger.schedules.apply({
    a: { cron: '@yearly', command: script, labels: { team: 'ops' } },
  });
  const [, triggered] = await Promise.all([
    startWorker('--allow-commands'),
    command('trigger', 'a'),
  ]);
  const id = triggered.stdout.trim();

  const follower = startCli(['logs', id, '--follow', ...storeFlags(world)]);
  await expect.poll(() => follower.stdout).toBe('a\tb\\u001b[2J\n');
  expect((await command('cancel', id)).stdout).toBe(`cancelled  ${id}\n`);
  expect(await follower.ended).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/was cancelled\nbye\n$/),
  });

  const retried = await command('retry', '--state', 'cancelled', '--label', 'team=ops');
  expect(retried.stdout).toMatch(
    new RegExp(`^run_\\w+  retries ${id}\n1 run retried, 0 left alone\n$`),
  );
  expect(await command('retry', id)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--force'),
  });
  await world.ledger.runs.cancel(retried.stdout.split(' ')[0]);

  const enqueued = await command('enqueue', 'chat', '--payload', '{"n":1}');
  await world.reaches(enqueued.stdout.trim(), { state: 'succeeded', payload: { n: 1 } });
  expect(
    JSON.parse(
      (await command('queue', '--rate-limit', '5/m', '--concurrency', '3', '--json')).stdout,
    ),
  ).toEqual({
    name: 'default',
    partitions: 1,
    concurrency: 3,
    rateLimit: { max: 5, duration: 60_000 },
  });
});

test('pause, postpone, backfill and window, from another process', async () => {
  const world = await createWorld();
  const folder = project({
    'a.yaml': `schedules: { a: { cron: "0 6 1 1 *", timeZone: Asia/Tokyo, job: work } }
windows: { morning: { start: "0 0 * * *", end: "0 12 * * *" } }`,
  });
  const command = async (...args) => (await cli([...args, ...storeFlags(world)], folder)).stdout;
  await Promise.all([command('apply', 'a.yaml'), world.startWorker()]);

  expect(await command('pause', '--all', '--note', 'audit', '--until', '2099-01-01')).toBe(
    'paused  a  until 2098-12-31T15:00:00Z\n',
  );
  expect(await command('postpone', 'a', '--tick', '2100-01-01 06:00', '--by', '1h')).toBe(
    'postponed  a  2099-12-31T21:00:00Z to 2099-12-31T22:00:00Z\n',
  );
  await command('skip', 'a', '--tick', '2101-01-01 06:00');
  expect(await command('unskip', 'a')).toBe('will run  a  2100-12-31T21:00:00Z\n');
  expect(await command('graph', 'a')).toMatch(/^NAME.*\na/);
  const backfill = ['backfill', 'a', '--from', '2020-01-01', '--to', '2021-01-01'];
  expect(await command(...backfill, '--since-creation')).toMatch(/^0 ticks/);
  expect(await command(...backfill, '--wait')).toMatch(
    /missing, before creation.*\n2 ticks: 0 succeeded, 0 unfinished, 2 to run\n$/,
  );
  expect(await world.runs('a', 'succeeded')).toHaveLength(2);
  const { active, desiredReplicas, next } = JSON.parse(
    await command('window', 'morning', '--json'),
  );
  expect([desiredReplicas, next[0].start.slice(11, 16), next[0].end.slice(11, 16)]).toEqual([
    Number(active),
    '00:00',
    '12:00',
  ]);
});
