import { once } from 'node:events';
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '#core';
import { createWorld, tickId } from '../../../test/support/world.js';

const work = { job: 'work' };

test('incident 3: reloading neither repeats a start run nor resets an interval', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  const hourly = { ...work, every: '1h', runOnStart: true };
  await world.ledger.schedules.apply({ hourly });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);

  for (let refresh = 1; refresh <= 6; refresh++) {
    await expect.poll(() => world.runs('hourly', 'succeeded')).toHaveLength(Math.ceil(refresh / 2));
    world.travel(30 * MINUTE);
    // Every other reload edits it too, and each swaps one neighbour for another.
    const edited = {
      ...hourly,
      every: refresh < 4 ? '1h' : '60m',
      payload: Math.ceil(refresh / 2),
    };
    const neighbour = { [`other-${refresh}`]: { ...work, cron: '@yearly' } };
    await world.ledger.schedules.apply({ hourly: edited, ...neighbour }, { prune: true });
  }
  await expect.poll(() => world.calls.length).toBe(4);

  const [start, ...ticks] = world.calls.map(({ scheduledAt }) => Math.floor(scheduledAt / 1000));
  expect(ticks).toEqual([start + 3600, start + 7200, start + 10_800]);
  expect((await world.ledger.schedules.list()).map(({ name }) => name)).toEqual([
    'hourly',
    'other-6',
  ]);
});

test('changing the duration of every starts a new count', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  await world.ledger.schedules.apply({ a: { ...work, every: '1h' } });
  world.travel('2025-01-01T00:40Z');
  await world.ledger.schedules.apply({ a: { ...work, every: '30m' } });
  expect((await world.ledger.schedules.get('a')).next).toMatch(/^2025-01-01T01:10/);
});

test('Friday 11:30 becomes 11:00 on a Thursday night: nothing runs until Friday 11:00', async () => {
  const world = await createWorld({ startAt: '2025-05-30T11:15Z' });
  await world.ledger.schedules.apply({ a: { ...work, cron: '30 11 * * 5' } });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  world.travel('2025-05-30T11:30Z');
  await world.reaches(tickId('a', '2025-05-30T11:30Z'), { state: 'succeeded' });

  world.travel('2025-06-05T23:00Z');
  await world.ledger.schedules.apply({ a: { ...work, cron: '0 11 * * 5' } });
  await world.produced();
  expect(await world.story('a')).toEqual(['05-30 11:30:00 succeeded']);

  world.travel('2025-06-06T11:45Z');
  await expect
    .poll(() => world.story('a'))
    .toEqual(['05-30 11:30:00 succeeded', '06-06 11:00:00 succeeded']);
});

/** A world in which the noon tick is staged, and whose clock stands one second before it. */
async function secondBeforeNoon() {
  const world = await createWorld({ startAt: '2025-01-01T11:00Z' });
  await world.ledger.schedules.apply({ a: { ...work, cron: '0 12 * * *', payload: 'old' } });
  await world.ledger.startProducer();
  world.freeze('2025-01-01T11:59:59Z');
  await world.reaches(tickId('a', '2025-01-01T12:00Z'), { state: 'scheduled' });
  await world.startWorker();
  return world;
}

test('the time changes one second before a tick: the old time does not fire', async () => {
  const world = await secondBeforeNoon();
  await world.ledger.schedules.apply({ a: { ...work, cron: '1 12 * * *' } });
  world.travel('2025-01-01T12:01Z');
  await expect.poll(() => world.story('a')).toEqual(['01-01 12:01:00 succeeded']);
  expect(world.calls).toHaveLength(1);
});

test('the payload changes one second before a tick: it runs once, with the new one', async () => {
  const world = await secondBeforeNoon();
  await world.ledger.schedules.apply({ a: { ...work, cron: '0 12 * * *', payload: 'new' } });
  world.travel('2025-01-01T12:00Z');
  await expect.poll(() => world.story('a')).toEqual(['01-01 12:00:00 succeeded']);
  expect(world.calls).toMatchObject([{ payload: 'new' }]);
});

test('ticks from before an edit settle under the old definition, produced or not', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:10Z' });
  const all = { ...work, catchUp: 'all' };
  await world.ledger.schedules.apply({ a: { ...all, cron: '0 * * * *', payload: 'old' } });
  world.travel(2 * HOUR);
  await world.ledger.schedules.apply({ a: { ...all, cron: '30 * * * *', payload: 'new' } });
  world.travel(HOUR);
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);

  await expect
    .poll(() =>
      world.calls.map((run) => `${run.scheduledAt.toISOString().slice(11, 16)} ${run.payload}`),
    )
    .toEqual(['01:00 old', '02:00 old', '02:30 new']);
});

test('a run left waiting for a mistyped job does not block the corrected schedule', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:10Z' });
  await world.ledger.schedules.apply({ a: { job: 'wrok', cron: '@hourly', runOnStart: true } });
  await world.ledger.schedules.apply({ a: { job: 'work', cron: '@hourly', runOnStart: true } });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  world.travel(HOUR);
  await world.reaches(tickId('a', '2025-01-01T01:00Z'), { state: 'succeeded' });
});

test('an edit after the clock was set back does not repeat a tick, with no history', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:59Z' });
  const schedule = { ...work, cron: '@hourly', catchUp: 'all', successfulJobsHistoryLimit: 0 };
  await world.ledger.schedules.apply({ a: schedule });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  world.travel('2025-01-01T01:00Z');
  const lastSuccess = async () => (await world.ledger.schedules.get('a')).lastSuccessfulScheduledAt;
  await expect.poll(lastSuccess).toBe('2025-01-01T01:00:00.000Z');

  world.freeze('2025-01-01T00:59:58Z');
  await world.ledger.schedules.apply({ a: { ...schedule, payload: 'edited' } });
  world.travel('2025-01-01T02:00Z');
  await expect.poll(lastSuccess).toBe('2025-01-01T02:00:00.000Z');
  expect(world.calls.map(({ scheduledAt }) => scheduledAt.getUTCHours())).toEqual([1, 2]);
});

test('edits racing with a per-second schedule lose no tick and repeat none', async () => {
  const world = await createWorld();
  const schedule = { ...work, cron: '* * * * * *', catchUp: 'all' };
  await world.ledger.schedules.apply({ a: schedule });
  const editor = await world.open();
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  for (let payload = 0; world.calls.length < 4; payload++) {
    await editor.schedules.apply({ a: { ...schedule, payload } });
  }
  const created = Math.floor(Date.parse((await editor.schedules.get('a')).createdAt) / 1000);
  expect(world.calls.slice(0, 4).map(({ id }) => id)).toEqual(
    [1, 2, 3, 4].map((n) => `a-${created + n}`),
  );
});

test('resuming after the clock was set back gives no tick a second outcome', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  const schedule = { ...work, cron: '* * * * *' };
  await world.ledger.schedules.apply({ a: { ...schedule, suspend: true } });
  world.freeze('2025-01-01T00:10Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  world.freeze('2025-01-01T00:09:58Z');
  await world.ledger.schedules.apply({ a: schedule });
  world.freeze('2025-01-01T00:11Z');
  await world.produced();
  expect(await world.story('a')).toEqual([
    '01-01 00:01:00 skipped Suspended x10',
    '01-01 00:11:00 waiting',
  ]);
});

test('after an edit from catchUp: all to latest, each tick keeps the rule it had', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:10Z' });
  await world.ledger.schedules.apply({ a: { ...work, cron: '@hourly', catchUp: 'all' } });
  world.travel(2 * HOUR);
  await world.ledger.schedules.apply({ a: { ...work, cron: '@hourly' } });
  await world.ledger.startProducer();
  for (let hour = 3; hour <= 5; hour++) {
    world.travel(HOUR);
    await world.produced();
  }
  expect(await world.story('a')).toEqual([
    '01-01 01:00:00 waiting',
    '01-01 02:00:00 waiting',
    '01-01 03:00:00 skipped Superseded x2',
    '01-01 05:00:00 waiting',
  ]);
});

test.each([
  ['job', { job: 'old' }],
  ['queue', { job: 'work', queue: 'old' }],
])('runs left behind when a deploy renames the %s do not block the schedule', async (_, old) => {
  const world = await createWorld({ startAt: '2025-01-01T00:10Z' });
  const schedule = { cron: '@hourly', catchUp: 'all' };
  await world.ledger.schedules.apply({ a: { ...schedule, ...old } });
  world.travel(2 * HOUR);
  await world.ledger.startProducer();
  const oldRelease = {
    handlers: { [old.job]: (run) => run.attempt > 1 || once(run.signal, 'abort') },
    queues: [old.queue ?? 'default'],
  };
  const worker = await world.startWorker(oldRelease);
  await world.reaches(tickId('a', '2025-01-01T02:00Z'), { reason: 'AlreadyActive' });
  await worker.stop();

  await world.ledger.schedules.apply({ a: { ...schedule, ...work } });
  await world.startWorker();
  world.travel(2 * HOUR);
  await world.reaches(tickId('a', '2025-01-01T04:00Z'), { state: 'succeeded' });

  await world.startWorker(oldRelease);
  await world.reaches(tickId('a', '2025-01-01T01:00Z'), { state: 'succeeded', attempts: 2 });
});
