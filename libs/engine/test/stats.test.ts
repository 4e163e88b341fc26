import { expect, inject, onTestFinished, test } from 'vitest';
import { DAY, defineJob, HOUR, MINUTE, NonRetryableError, SECOND } from '#core';
import { Ledger } from '#engine';
import { finishAndFetch, Store, sweep } from '#redis';
import { createWorld } from '../../../test/support/world.js';
import { worker } from '../../redis/test/support/worker.js';
import { createTestLedger } from '../../testing/src/index.js';

const START = '2027-01-04T00:00:00.000Z';

async function onTestClock(work = () => {}) {
  const made = await createTestLedger({
    now: START,
    redis: inject('redis'),
    handlers: { work: (run) => work(run, made.clock) },
  });
  onTestFinished(made.close);
  return made;
}

/** A ledger on a clock that stands still, where the test makes each outcome itself. */
async function stillLedger(options) {
  const world = await createWorld({ startAt: START });
  const store = await world.open((given) => Store.open({ ...given, ...options }));
  const ledger = new Ledger(store);
  world.freeze(START);
  return {
    ...world,
    store,
    ledger,
    advance: (ms) => world.freeze(new Date(world.now() + ms).toISOString()),
    async cancel(...jobs) {
      for (const job of jobs) await ledger.runs.cancel((await ledger.enqueue(job)).id);
    },
    cancelled: async (query) =>
      (await ledger.jobs.stats(query)).map(({ job, cancelled }) => [job, cancelled]),
  };
}

test('counts each run once, with no history, and a retry as a run of its own', async () => {
  const { ledger, clock } = await onTestClock(({ payload, attempt }) => {
    if (payload === 'bad') throw new NonRetryableError('bad');
    if (payload === 'flaky' && attempt < 3) throw new Error('not yet');
  });
  const forgotten = { successfulJobsHistoryLimit: 0, ttlSecondsAfterFinished: 0 };
  await ledger.schedules.apply({ a: { every: '1m', job: 'work', ...forgotten } });
  await ledger.enqueue('work', 'flaky', forgotten);
  await ledger.runs.cancel((await ledger.enqueue('work', null, { delay: '1h', ...forgotten })).id);
  const bad = await ledger.enqueue('work', 'bad');
  await clock.advance('5m');
  await ledger.runs.retry(bad.id);
  await ledger.schedules.pause('a');
  await clock.advance('3m');
  await ledger.schedules.remove('a');
  await clock.advance('29d');

  expect((await ledger.runs.list()).map(({ state }) => state)).not.toContain('succeeded');
  expect(await ledger.jobs.stats({ job: defineJob('work') })).toMatchObject([
    { job: 'work', kind: 'job', succeeded: 6, failed: 2, cancelled: 1, skipped: 3 },
  ]);
  expect(await ledger.jobs.stats({ job: 'another' })).toEqual([]);
});

test.each([
  [{ every: '1m' }, 10 * 1440],
  [{ cron: '* * * * * *', timeZone: 'Asia/Kolkata' }, 10 * 86_400],
  [{ cron: ['*/2 * * * *', '*/3 * * * *'] }, 10 * 960],
])('counts every tick of %j that an outage has cost', async (rule, ticks) => {
  const { ledger, clock } = await onTestClock();
  await ledger.schedules.apply({ a: { ...rule, job: 'work' } });
  await clock.jump('10d');
  expect(await ledger.jobs.stats()).toMatchObject([{ succeeded: 1, skipped: ticks - 1 }]);
});

test('gives durations and lateness, in all and for each step', async () => {
  const { ledger, clock } = await onTestClock(({ payload }, time) => time.sleep(payload));
  await ledger.enqueueMany(
    Array.from({ length: 100 }, (_, n) => ({ job: 'work', payload: n < 90 ? 100 + n : 5000 })),
  );
  await clock.advance('2m');
  await ledger.enqueue('work', 2000);
  await clock.jump('30s');
  await clock.advance('1m');

  const [stats] = await ledger.jobs.stats({ since: '10m' });
  expect(stats).toMatchObject({
    succeeded: 101,
    since: '2027-01-03T23:53:30.000Z',
    until: '2027-01-04T00:03:30.000Z',
    stepMs: MINUTE,
    duration: { minMs: 100, meanMs: 644, p50Ms: 151, p99Ms: 4864, maxMs: 5000 },
    lateness: { minMs: 0, meanMs: 297, p99Ms: 0, maxMs: 30_000 },
  });
  expect(stats.series).toMatchObject([
    { at: START, succeeded: 100, lateness: { maxMs: 0 } },
    { at: '2027-01-04T00:02:00.000Z', succeeded: 1, duration: { p50Ms: 2000, p99Ms: 2000 } },
  ]);
  const [whole] = await ledger.jobs.stats({ step: '1d' });
  expect(whole.series).toMatchObject([
    { at: START, duration: stats.duration, lateness: stats.lateness },
  ]);
});

test('a backfill is late from when it was asked for, and not from its tick', async () => {
  const { ledger, clock } = await onTestClock();
  await ledger.schedules.apply({ a: { cron: '@hourly', job: 'work' } });
  await clock.jump('3h');
  await ledger.schedules.backfill('a', { from: '2027-01-04T01:00', to: '2027-01-04T02:00' });
  await clock.advance(0);
  expect(await ledger.jobs.stats()).toMatchObject([
    { succeeded: 3, skipped: 2, lateness: { maxMs: 0 } },
  ]);
});

test('`since` misses nothing, and takes in no more than the rest of one bucket', async () => {
  const { advance, cancel, cancelled } = await stillLedger();
  for (const ms of [10 * SECOND, 20 * SECOND, MINUTE, 10 * MINUTE]) {
    advance(ms);
    await cancel('work');
  }
  const since = async (time) => (await cancelled({ since: `2027-01-04T${time}` }))[0]?.[1] ?? 0;
  const counts = () =>
    Promise.all(['00:00:20', '00:00:31', '00:01:30', '00:01:31', '00:11:31'].map(since));
  expect(await counts()).toEqual([4, 2, 2, 1, 0]);
  expect(await cancelled({ since: '5m' })).toEqual([['work', 1]]);
  expect(await cancelled({ since: 10 * MINUTE })).toEqual([['work', 2]]);
  expect(await cancelled({ since: new Date(START) })).toEqual([['work', 4]]);

  advance(4 * HOUR);
  expect(await counts()).toEqual([4, 4, 4, 1, 0]);
  advance(2 * DAY);
  await cancel('work');
  expect(await counts()).toEqual([5, 5, 5, 5, 1]);
});

test('old buckets leave while a job goes on, and an idle job leaves nothing', async () => {
  const { advance, cancel, cancelled, store, raw, keys, storedKeys } = await stillLedger();
  for (let day = 0; day < 40; day++) {
    advance(DAY);
    await cancel('work');
  }
  const sizes = ['1m', '10m', '1h'].map((tier) => raw.zcard(`${keys.base}stats:${tier}:job:work`));
  expect(await Promise.all(sizes)).toEqual([0, 2, 30]);
  expect(await cancelled({ since: '2020-01-01' })).toEqual([['work', 31]]);

  advance(30 * DAY);
  await sweep(store.home);
  expect(await cancelled()).toEqual([['work', 1]]);
  advance(HOUR);
  expect(await cancelled()).toEqual([]);
  await sweep(store.home);
  expect((await storedKeys()).filter((key) => key.startsWith('stats'))).toEqual([]);
});

test('loses no count when the clock is set back', async () => {
  const { advance, cancel, cancelled } = await stillLedger();
  for (const ms of [0, MINUTE, -MINUTE, MINUTE, -MINUTE]) {
    advance(ms);
    await cancel('work');
  }
  expect(await cancelled({ since: '1h' })).toEqual([['work', 5]]);
});

test('adds up the partitions, and pages by name', async () => {
  const { cancel, cancelled, ledger, store } = await stillLedger({ partitions: 3 });
  await cancel('b', 'b', 'b', 'b', 'c', 'a');
  expect(store.partitions).toHaveLength(3);
  const page = await ledger.jobs.stats({ limit: 2 });
  expect(page).toMatchObject([
    { job: 'a', cancelled: 1, duration: null, lateness: null },
    { job: 'b', cancelled: 4, series: [{ cancelled: 4 }] },
  ]);
  expect(await cancelled({ after: page[1] })).toEqual([['c', 1]]);
});

test('counts all commands together and all HTTP calls, apart from jobs of those names', async () => {
  const { cancel, ledger } = await stillLedger();
  const cron = '@yearly';
  const schedules = {
    a: { cron, command: 'true' },
    b: { cron, command: 'false' },
    c: { cron, http: { url: 'http://127.0.0.1/never-called' } },
  };
  await ledger.schedules.apply(schedules);
  for (const name in schedules) await ledger.runs.cancel((await ledger.schedules.trigger(name)).id);
  await cancel('command', 'other');
  expect(await ledger.jobs.stats()).toMatchObject([
    { job: null, kind: 'command', cancelled: 2 },
    { job: null, kind: 'http', cancelled: 1 },
    { job: 'command', kind: 'job', cancelled: 1 },
    { job: 'other', kind: 'job', cancelled: 1 },
  ]);
});

test('counts the jobs beyond 2,000 together, and goes on counting the rest apart', async () => {
  const { advance, cancel, ledger, store } = await stillLedger();
  const names = Array.from({ length: 2010 }, (_, n) => `job-${n}`);
  await ledger.enqueueMany(names.map((job) => ({ job })));
  const able = { ...worker, jobs: new Map(names.map((name) => [name, {}])) };
  let reports = [];
  do {
    const turn = { queue: 'default', token: store.home.newRunId(), reports, slots: 150 };
    const { grants } = await finishAndFetch(store.home, able, turn);
    reports = grants.map(({ task, token }) => ({ task, token }));
  } while (reports.length > 0);
  advance(MINUTE);
  await cancel('job-0', 'new');

  const all = await ledger.jobs.stats();
  expect(all).toHaveLength(2001);
  expect(all[0]).toMatchObject({ job: 'job-0', succeeded: 1, cancelled: 1 });
  expect(all.at(-1)).toMatchObject({ job: null, kind: 'job', succeeded: 10, cancelled: 1 });
});

test('reads long series in several calls', async () => {
  const { cancel, cancelled, raw, keys, now } = await stillLedger();
  const jobs = ['a', 'b', 'c', 'd', 'e'];
  await cancel(...jobs);
  const hours = Array.from({ length: 700 }, (_, n) => now() - (n + 1) * HOUR);
  const buckets = hours.flatMap((at) => [at, JSON.stringify([at, 0, 0, 1, 0])]);
  for (const job of jobs) await raw.zadd(`${keys.base}stats:1h:job:${job}`, buckets);
  expect(await cancelled()).toEqual(jobs.map((job) => [job, 701]));
});

test('a damaged bucket costs only its own counts, and a repair sets it aside', async () => {
  const { advance, cancel, cancelled, ledger, raw, keys, now, storedKeys } = await stillLedger();
  await cancel('work', 'work');
  advance(MINUTE);
  await cancel('work');
  await raw.hset(`${keys.base}stats`, 'job:work', 'garbage');
  await raw.zadd(`${keys.base}stats:1h:job:work`, now(), '[1,2]', now() - DAY, '{');
  await cancel('work');
  expect(await cancelled()).toEqual([['work', 3]]);
  advance(MINUTE);
  await cancel('work');
  expect(await cancelled()).toEqual([['work', 4]]);

  await raw.del(`${keys.base}stats:expiry`);
  await ledger.doctor({ repair: true });
  expect(await cancelled()).toEqual([['work', 4]]);
  expect((await storedKeys()).filter((key) => key.startsWith('set-aside:stats'))).toHaveLength(3);
});

test.each([
  [{ since: 'yesterday' }, /^since: expected a date and time/],
  [{ since: '1M' }, /^since: .*minutes or months/],
  [{ since: -1 }, /^since: expected a duration/],
  [{ since: Date.parse(START) }, /^since: .*give an instant as a Date/],
  [{ since: '1h', step: '90s' }, /^step: expected a multiple of 1m/],
  [{ since: '1d', step: '1m' }, /^step: expected a multiple of 10m/],
  [{ job: '' }, /^job: expected a name/],
  [{ jobs: 'work' }, /unknown key "jobs"/],
])('refuses %j', async (query, message) => {
  const { ledger } = await createWorld();
  await expect(ledger.jobs.stats(query)).rejects.toThrow(message);
});
