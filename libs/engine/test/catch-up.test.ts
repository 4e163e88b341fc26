import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DAY, HOUR } from '#core';
import { createWorld, tickId } from '../../../test/support/world.js';

const hourly = { cron: '@hourly', job: 'work' };

async function worldWith(schedule) {
  const world = await createWorld({ startAt: '2024-01-01T00:30Z' });
  await world.ledger.schedules.apply({ a: schedule });
  return world;
}

const hours = (world) => world.calls.map(({ scheduledAt }) => scheduledAt.getUTCHours());

test('a tick is staged ahead as a delayed BullMQ job with its id, name and payload', async () => {
  const world = await worldWith({ ...hourly, payload: { team: 'ops' } });
  world.freeze('2024-01-01T00:59:57Z');
  await world.ledger.startProducer();
  await expect
    .poll(() => world.queue().getDelayed())
    .toMatchObject([{ id: 'a-1704070800', name: 'work', data: { team: 'ops' }, delay: 3000 }]);
  expect(await world.story('a')).toEqual(['01-01 01:00:00 scheduled']);
});

test('after a year down, a per-second schedule resumes with one skip entry', async () => {
  const world = await worldWith({ cron: '* * * * * *', job: 'work' });
  const producer = await world.ledger.startProducer();
  await world.produced();
  await producer.stop();
  const [firstStaged] = await world.runs('a');

  world.freeze('2025-01-01T00:00Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  await world.startWorker();
  await world.reaches(tickId('a', '2025-01-01T00:00Z'), { state: 'succeeded' });
  expect(await world.runs('a', 'skipped')).toMatchObject([
    { id: firstStaged.id, until: '2024-12-31T23:59:59.000Z', count: null, reason: 'Superseded' },
  ]);
  expect(world.calls).toHaveLength(1);
});

test('after a year suspended, resuming fires nothing from the past', async () => {
  const schedule = { every: '1s', job: 'work' };
  const world = await worldWith({ ...schedule, suspend: true });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  world.travel(100 * DAY);
  await world.produced();
  world.freeze('2025-01-01T00:00Z');
  await world.ledger.schedules.apply({ a: schedule });
  world.freeze('2025-01-01T00:00:01Z');

  await world.reaches(tickId('a', '2025-01-01T00:00:01Z'), { state: 'succeeded' });
  const [stretch, ...others] = await world.runs('a', 'skipped');
  expect(stretch).toMatchObject({ reason: 'Suspended', until: '2025-01-01T00:00:00.000Z' });
  expect(stretch.count).toBe(
    (Date.parse(stretch.until) - Date.parse(stretch.scheduledAt)) / 1000 + 1,
  );
  expect([others.length, world.calls.length]).toEqual([0, 1]);
});

test.each(['Forbid', 'Allow'])(
  'catchUp: all runs the newest ticks oldest first (%s)',
  async (policy) => {
    const world = await worldWith({
      ...hourly,
      catchUp: 'all',
      catchUpLimit: 4,
      concurrencyPolicy: policy,
    });
    await world.ledger.startProducer();
    for (const jump of [2 * HOUR, 5 * HOUR]) {
      world.travel(jump);
      await world.produced();
    }
    await world.startWorker({ concurrency: policy === 'Allow' ? 1 : 10 });
    await expect.poll(() => hours(world)).toEqual([4, 5, 6, 7]);
    expect((await world.story('a'))[0]).toBe('01-01 01:00:00 skipped Superseded x3');
  },
);

test('with no worker for a month, one run waits and the store does not grow', async () => {
  const world = await worldWith(hourly);
  await world.ledger.startProducer();
  const sizes = [];
  for (let day = 1; day <= 30; day += 3) {
    world.travel(3 * DAY);
    await world.produced();
    await expect.poll(() => world.queue().count()).toBe(1);
    sizes.push((await world.storedKeys()).filter((key) => key !== 'audit').length);
  }
  expect(sizes.at(-1)).toBe(sizes[1]);
  expect(await world.story('a')).toEqual([
    '01-01 01:00:00 skipped Superseded x719',
    '01-31 00:00:00 waiting',
  ]);
});

test('a staged tick supersedes the waiting one only when it falls due', async () => {
  const world = await worldWith(hourly);
  world.freeze('2024-01-01T01:59:58Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await world.story('a')).toEqual(['01-01 01:00:00 waiting', '01-01 02:00:00 scheduled']);
  world.freeze('2024-01-01T02:00Z');
  await expect
    .poll(() => world.story('a'))
    .toEqual(['01-01 01:00:00 skipped Superseded x1', '01-01 02:00:00 waiting']);
});

test('a tick not started by its starting deadline is skipped, produced or not', async () => {
  const world = await worldWith({ ...hourly, startingDeadlineSeconds: 60 });
  world.travel('2024-01-01T01:00Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  world.travel('2024-01-01T01:01:01Z');
  await world.reaches(tickId('a', '2024-01-01T01:00Z'), { reason: 'StartingDeadlineExceeded' });

  await world.startWorker();
  world.travel('2024-01-01T03:00:05Z');
  await expect
    .poll(() => world.story('a'))
    .toEqual(['01-01 01:00:00 skipped StartingDeadlineExceeded x2', '01-01 03:00:00 succeeded']);
});

test('ticks behind a run that waits for its handler do not pile up', async () => {
  const world = await worldWith({ ...hourly, job: 'late' });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  for (const hour of [1, 2, 3]) {
    world.travel(HOUR);
    await world.reaches(tickId('a', `2024-01-01T0${hour}:00Z`), { reason: 'HandlerNotFound' });
  }
  await expect.poll(() => world.queue().count()).toBe(1);
  expect(await world.story('a')).toHaveLength(2);
});

test('a per-second schedule keeps running on a queue that lags by 5 s', async () => {
  const world = await createWorld();
  // Twenty jobs of 250 ms, each replaced as it ends, stand before whatever joins the queue.
  const filler = () => world.ledger.enqueue('filler');
  for (let count = 0; count < 20; count++) await filler();
  await world.ledger.schedules.apply({ a: { every: '1s', job: 'work' } });
  const work = (run) => world.calls.push(run);
  const handlers = { work, filler: () => sleep(250).then(filler) };
  await Promise.all([
    world.ledger.startProducer(),
    world.startWorker({ concurrency: 1, handlers }),
  ]);

  await expect.poll(() => world.calls.length).toBeGreaterThanOrEqual(2);
  const ledger = await world.runs('a');
  expect(ledger.slice(0, 3).map(({ state }) => state)).toEqual(['skipped', 'succeeded', 'skipped']);
  expect(ledger[0].count).toBeGreaterThanOrEqual(3);
  expect(Date.parse(ledger[1].scheduledAt) - Date.parse(ledger[0].until)).toBe(1000);
});
