import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.js';
import { consecutive } from '../support/journal.js';

test('producers killed and frozen past their lease: every tick runs exactly once', async () => {
  const { world, journal, start, startWorker } = await cluster();
  const producers = [1, 2, 3].map(() => start('producer'));
  await Promise.all([
    startWorker(),
    startWorker(),
    ...producers.map((one) => one.logged(/producing|standing by/)),
  ]);

  const everySecond = {
    cron: '* * * * * *',
    job: 'note',
    catchUp: 'all',
    concurrencyPolicy: 'Allow',
  };
  const forgetful = { ...everySecond, successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0 };
  await world.ledger.schedules.apply({ kept: everySecond, forgetful });
  const firstTick =
    Math.floor(Date.parse((await world.ledger.schedules.get('kept')).createdAt) / 1000) + 1;

  const lease = `${world.keys.base}producer`;
  async function leader(except) {
    const holder = async () => {
      const pid = Number((await world.raw.get(lease))?.split(':').at(-2));
      return producers.find((one) => one.pid === pid && one !== except);
    };
    await expect.poll(holder).toBeDefined();
    return holder();
  }
  async function takeOver(signal) {
    const victim = await leader();
    victim.signal(signal);
    const struckAt = Date.now();
    const heir = await leader(victim);
    const tookOver = () =>
      heir.logs().find(({ msg, time }) => msg === 'producing' && Date.parse(time) >= struckAt);
    await expect.poll(tookOver).toBeDefined();
    expect(Date.parse(tookOver().time) - struckAt).toBeLessThan(5000);
    return victim;
  }
  const runFor = (seconds) =>
    expect.poll(() => journal().length).toBeGreaterThan(journal().length + 2 * seconds);

  await runFor(1);
  await takeOver('SIGKILL');
  for (let round = 0; round < 2; round++) {
    const frozen = await takeOver('SIGSTOP');
    // By now all that it had in mind has run, and for one schedule has been forgotten.
    await runFor(3);
    frozen.signal('SIGCONT');
  }
  await takeOver('SIGKILL');

  // With the last one frozen too, for longer than ticks are staged ahead, some must be caught up.
  const last = await leader();
  last.signal('SIGSTOP');
  await expect.poll(() => world.runs('kept', 'scheduled')).toEqual([]);
  const lastTick = Math.floor(Date.now() / 1000) + 2;
  await expect.poll(() => Date.now() / 1000).toBeGreaterThan(lastTick);
  last.signal('SIGCONT');

  for (const name of ['kept', 'forgetful']) {
    const ran = () =>
      journal()
        .filter(({ id, second }) => id === `${name}-${second}` && second <= lastTick)
        .map(({ second }) => second)
        .sort();
    await expect.poll(ran).toEqual(consecutive(firstTick, lastTick - firstTick + 1));
  }
  expect(new Set(journal().map(({ id }) => id)).size).toBe(journal().length);
  expect(new Set(journal().map(({ pid }) => pid)).size).toBe(2);
  expect(await world.runs('forgetful', 'succeeded')).toEqual([]);
  expect(await world.runs(undefined, 'skipped')).toEqual([]);
}, 120_000);

test.each(['SIGKILL', 'SIGSTOP'])(
  "after %s, a worker's attempt is retried elsewhere",
  async (signal) => {
    const { world, journal, file, startWorker } = await cluster();
    const workers = await Promise.all([1, 2].map(() => startWorker('--lease-seconds', '3')));
    const { id } = await world.ledger.enqueue('hold', null, { backoff: { seconds: 0 } });
    await expect.poll(journal).toHaveLength(1);
    const victim = workers.find(({ pid }) => pid === journal()[0].pid);
    victim.signal(signal);

    await expect.poll(journal).toHaveLength(2);
    victim.signal('SIGCONT');
    writeFileSync(file('release'), '');
    expect(await world.reaches(id, { state: 'succeeded' })).toMatchObject({
      result: workers.find((worker) => worker !== victim).pid,
      attemptHistory: [{ cause: 'WorkerLost' }, { cause: null }],
    });
  },
);

test('on SIGTERM a worker lets its attempt finish, and exits 0', async () => {
  const { world, file, startWorker } = await cluster();
  const worker = await startWorker();
  const { id } = await world.ledger.enqueue('hold');
  await world.reaches(id, { state: 'running' });
  worker.signal('SIGTERM');
  await worker.logged('draining');
  writeFileSync(file('release'), '');

  expect((await worker.ended).status).toBe(0);
  expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'succeeded', attempts: 1 });
});

test('a command that outlasts the drain is stopped and handed back', async () => {
  const { world, startWorker } = await cluster();
  const worker = await startWorker('--allow-commands', '--shutdown-timeout-seconds', '1');
  await world.ledger.schedules.apply({
    a: { runOnStart: true, command: 'echo up; sleep 60', backoffLimit: 0 },
  });
  await worker.logged('^up$');

  expect((await worker.stop()).status).toBe(0);
  expect(await world.runs('a')).toMatchObject([
    { state: 'waiting', attemptHistory: [{ cause: 'Shutdown' }] },
  ]);
});

test('a stray rejection in an inline handler drains the worker, which then fails', async () => {
  const { world, file, startWorker } = await cluster();
  const worker = await startWorker('--shutdown-timeout-seconds', '1');
  const bystander = await world.ledger.enqueue('hold');
  await world.reaches(bystander.id, { state: 'running' });
  await world.ledger.enqueue('die', 'crash');
  writeFileSync(file('release'), '');
  expect(await worker.ended).toMatchObject({ status: 1, stderr: expect.stringContaining('stray') });
  expect(await world.ledger.runs.get(bystander.id)).toMatchObject({ state: 'succeeded' });
});
