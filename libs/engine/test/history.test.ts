import { expect, test } from 'vitest';
import { DAY, HOUR } from '#core';
import { Store, sweep } from '#redis';
import { createWorld } from '../../../test/support/world.js';

const failOddHours = ({ scheduledAt }) =>
  scheduledAt.getUTCHours() % 2 && Promise.reject(new Error('odd'));

async function afterHours(count, fields) {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  const schedule = { cron: '@hourly', job: 'work', catchUp: 'all', backoffLimit: 0, ...fields };
  await world.ledger.schedules.apply({ a: schedule });
  world.travel(count * HOUR);
  await Promise.all([world.ledger.startProducer(), world.startWorker({ then: failOddHours })]);
  await expect
    .poll(() => world.logs.filter(({ durationMs }) => durationMs >= 0).length)
    .toBe(count);
  return world;
}

test('keeps the newest runs of each outcome, up to its own limit', async () => {
  const world = await afterHours(8, { successfulJobsHistoryLimit: 2, failedJobsHistoryLimit: 1 });
  expect(await world.story()).toEqual([
    '01-01 06:00:00 succeeded',
    '01-01 07:00:00 failed BackoffLimitExceeded',
    '01-01 08:00:00 succeeded',
  ]);
});

test('keeps 100 of each by default', async () => {
  const world = await afterHours(210);
  expect(await world.runs('a', 'succeeded')).toHaveLength(100);
  expect(await world.runs('a', 'failed')).toHaveLength(100);
});

test('the last success outlives trimming', async () => {
  const world = await afterHours(5, { successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0 });
  expect(await world.story()).toEqual([]);
  const seen = world.calls.map((run) => run.lastSuccessfulScheduledAt?.getUTCHours());
  expect(seen).toEqual([undefined, undefined, 2, 2, 4]);
});

test('once its time to live has passed, a removed schedule leaves nothing behind', async () => {
  const world = await afterHours(6, { catchUpLimit: 6 });
  await world.ledger.schedules.remove('a');
  world.travel(29 * DAY);
  await world.ledger.enqueue('work', null, { delay: '100d', ttlSecondsAfterFinished: 0 });
  expect(await world.runs()).toHaveLength(7);

  world.travel(2 * DAY);
  await expect.poll(() => world.runs()).toMatchObject([{ state: 'scheduled' }]);
  world.travel(100 * DAY);
  const keys = async () =>
    (await world.storedKeys()).filter(
      (key) => !/^(receipts?:|edits:|processes|queue|workers)/.test(key),
    );
  const lasting = ['audit', 'fence', 'producer', 'revision'];
  // The enqueued run has just ended, and is counted for 30 days.
  await expect.poll(keys).toEqual([...lasting, 'stats', 'stats:expiry']);
  world.travel(31 * DAY);
  await expect.poll(keys).toEqual(lasting);
});

test('lists every run once, newest first, though many share one instant', async () => {
  const { ledger } = await createWorld();
  const ids = await Promise.all(
    Array.from({ length: 450 }, async (_, n) => {
      const options = { at: new Date(n === 0 ? 2e12 : 1e12), labels: { n: String(n) } };
      return (await ledger.enqueue('work', null, options)).id;
    }),
  );
  const listed = (await ledger.runs.list({ limit: 1000 })).map(({ id }) => id);
  expect(listed[0]).toBe(ids[0]);
  expect(listed.toSorted()).toEqual(ids.toSorted());
  expect(await ledger.runs.list({ labels: { n: '7' } })).toMatchObject([{ id: ids[7] }]);
  expect(await ledger.runs.list({ state: 'scheduled' })).toMatchObject([{ id: ids[0] }]);
});

test('each success lasts its own time to live, among others with the default', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  await world.startWorker();
  const finish = async (count, payload, options) => {
    const runs = Array.from({ length: count }, () => ({ job: 'work', payload, ...options }));
    for (const { id } of await world.ledger.enqueueMany(runs)) await world.ledger.runs.result(id);
  };
  const keptAfter = (days, payloads) => {
    world.travel(days * DAY);
    const kept = async () =>
      [...new Set((await world.runs()).map(({ payload }) => payload))].sort();
    return expect.poll(kept).toEqual(payloads);
  };
  await finish(30, 'long', { ttlSecondsAfterFinished: 50 * 86_400 });
  await finish(30, 'first');
  await finish(1, 'short', { ttlSecondsAfterFinished: 86_400 });
  await keptAfter(10, ['first', 'long']);
  await finish(1, 'second');
  await keptAfter(21, ['long', 'second']);
  await keptAfter(10, ['long']);
  await keptAfter(10, []);
});

test.each([1, 1000])(
  'a payload of %i characters is kept with its run, and goes with it',
  async (length) => {
    const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
    const payload = 'é'.repeat(length);
    await world.startWorker({ then: (run) => run.payload });
    const { id } = await world.ledger.enqueue('work', payload);
    await world.reaches(id, { state: 'succeeded', payload, result: payload });
    await world.reaches((await world.ledger.runs.retry(id, { force: true })).id, {
      result: payload,
    });
    world.travel(31 * DAY);
    await expect
      .poll(() => world.raw.exists(`${world.keys.base}runs`, `${world.keys.base}work`))
      .toBe(0);
  },
);

test('a sweep says that there is more, for as long as successes are overdue', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  const worker = await world.startWorker();
  for (let count = 0; count < 50; count++)
    await world.reaches((await world.ledger.enqueue('work')).id, { state: 'succeeded' });
  await worker.stop();
  world.travel(31 * DAY);
  const { home } = await world.open((options) => Store.open(options));
  for (let more = true; more;) ({ more } = await sweep(home));
  expect(await world.runs()).toEqual([]);
});
