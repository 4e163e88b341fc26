import { expect, test } from 'vitest';
import { DAY, HOUR } from '#core';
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
  await expect
    .poll(async () =>
      (await world.storedKeys()).filter(
        (key) => !/^(receipt:|edits:|processes|queue|workers)/.test(key),
      ),
    )
    .toEqual(['audit', 'fence', 'producer', 'revision']);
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
