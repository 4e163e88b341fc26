import { describe, expect, test } from 'vitest';
import { createWorld, tickId } from '../../../test/support/world.js';

const weekend = { weekdays: ['sat', 'sun'] };
const except = [{ calendar: 'closed' }];

async function running(startAt, schedules, options) {
  const world = await createWorld({ startAt });
  await world.ledger.schedules.apply(schedules, options);
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  return world;
}

describe('the last business day of August 2025, whose 31st is a Sunday', () => {
  const billing = { cron: '0 18 L * *', except, onExcluded: 'previous', job: 'work' };
  const id = tickId('billing', '2025-08-31T18:00Z');
  const start = (fields) =>
    running(
      '2025-08-20T00:00Z',
      { billing: { ...billing, ...fields } },
      { calendars: { closed: weekend } },
    );
  const lastSuccess = (world) => async () =>
    (await world.ledger.schedules.get('billing')).lastSuccessfulScheduledAt;

  test('runs on the Friday under its own id, and no calendar edit repeats it', async () => {
    const world = await start({ successfulJobsHistoryLimit: 0 });
    world.travel('2025-08-29T18:00Z');
    await expect.poll(lastSuccess(world)).toBe('2025-08-31T18:00:00.000Z');
    await world.ledger.schedules.apply({}, { calendars: { closed: { weekdays: ['sat'] } } });
    world.travel('2025-08-31T18:00:01Z');
    await world.produced();
    expect(await world.runs()).toEqual([]);
    expect(world.calls).toMatchObject([{ id }]);
  });

  test('is not dropped when an edit moves it to a day that has passed', async () => {
    const world = await start();
    world.travel('2025-08-29T12:00Z');
    const edit = await world.ledger.schedules.apply(
      {},
      { calendars: { closed: { ...weekend, dates: ['2025-08-29'] } } },
    );
    expect(edit.updated).toEqual(['billing', 'calendar:closed']);
    await world.reaches(id, { state: 'succeeded', dueAt: '2025-08-28T18:00:00.000Z' });
  });

  test('is not done again for a new time of day, set after it ran', async () => {
    const world = await start();
    world.travel('2025-08-29T18:00Z');
    await world.reaches(id, { state: 'succeeded' });
    await world.ledger.schedules.apply({ billing: { ...billing, cron: '0 17 L * *' } });
    world.travel('2025-08-31T19:00Z');
    await world.reaches(tickId('billing', '2025-08-31T17:00Z'), {
      state: 'skipped',
      reason: 'Excluded',
    });
  });

  test('is postponed from the Friday', async () => {
    const { ledger } = await start();
    expect(await ledger.schedules.postpone('billing', { by: '2h' })).toMatchObject([
      { until: '2025-08-29T20:00:00.000Z' },
    ]);
  });

  test.each([
    [
      'already due before a pause, it runs',
      'previous',
      '2025-08-29T18:01Z',
      { state: 'succeeded' },
    ],
    [
      'due during a pause, it does not run on resuming',
      'next',
      '2025-08-31T19:00Z',
      { reason: 'Suspended' },
    ],
  ])('%s', async (_, onExcluded, pausedAt, outcome) => {
    const world = await createWorld({ startAt: '2025-08-20T00:00Z' });
    await world.ledger.schedules.apply(
      { billing: { ...billing, onExcluded } },
      { calendars: { closed: weekend } },
    );
    world.travel(pausedAt);
    await Promise.all([world.ledger.startProducer(), world.produced()]);
    await world.ledger.schedules.pause('billing');
    world.travel('2025-09-05T00:00Z');
    await world.ledger.schedules.resume('billing');
    await world.startWorker();
    await world.reaches(id, outcome);
    expect(await world.runs()).toHaveLength(1);
  });

  test('moved to the Monday, it waits there, and a pause still catches it', async () => {
    const world = await start({ onExcluded: 'next' });
    world.travel('2025-08-31T20:00Z');
    await world.reaches(id, { state: 'scheduled', dueAt: '2025-09-01T18:00:00.000Z' });
    await world.ledger.schedules.pause('billing');
    world.travel('2025-09-01T18:00Z');
    await world.reaches(id, { state: 'skipped', reason: 'Suspended' });
  });
});

test('after an outage the latest open tick runs, and excluded ticks keep their reason', async () => {
  const world = await createWorld({ startAt: '2025-08-27T12:00Z' });
  await world.ledger.schedules.apply(
    { a: { cron: '0 9 * * *', except, job: 'work' } },
    { calendars: { closed: weekend } },
  );
  world.travel('2025-08-31T12:00Z');
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  await expect
    .poll(() => world.story('a'))
    .toEqual([
      '08-28 09:00:00 skipped Superseded x1',
      '08-29 09:00:00 succeeded',
      '08-30 09:00:00 skipped Excluded x2',
    ]);
});

test("editing a calendar acts only forward, on other owners' schedules too", async () => {
  const world = await createWorld({ startAt: '2025-08-29T12:00Z' });
  const { schedules } = world.ledger;
  await schedules.apply({}, { calendars: { closed: weekend }, owner: 'hr' });
  await schedules.apply({ a: { cron: '0 9 * * *', except, catchUp: 'all', job: 'work' } });
  world.travel('2025-08-30T12:00Z');
  await schedules.apply({}, { calendars: { closed: { weekdays: ['mon'] } }, owner: 'hr' });
  world.travel('2025-09-01T12:00Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await world.story('a')).toEqual([
    '08-30 09:00:00 skipped Excluded x1',
    '08-31 09:00:00 waiting',
    '09-01 09:00:00 skipped Excluded x1',
  ]);

  await expect(schedules.apply({}, { owner: 'hr', prune: true })).rejects.toThrow(
    'the schedule "a" uses it',
  );
  await expect(schedules.apply({}, { calendars: { closed: weekend } })).rejects.toMatchObject({
    code: 'OwnerConflict',
  });
  await schedules.remove('a');
  expect((await schedules.apply({}, { owner: 'hr', prune: true })).removed).toEqual([
    'calendar:closed',
  ]);
});

test('a jittered tick keeps its id, and its starting deadline counts from when it is due', async () => {
  const schedule = {
    cron: '0 6 * * *',
    jitterSeconds: { min: 200, max: 300 },
    startingDeadlineSeconds: 150,
    job: 'work',
  };
  const world = await running('2025-01-01T00:00Z', { a: schedule });
  world.travel('2025-01-01T06:03Z');
  const id = tickId('a', '2025-01-01T06:00Z');
  await world.reaches(id, { state: 'scheduled', dueAt: expect.stringMatching(/T06:0[34]/) });
  world.travel('2025-01-01T06:05Z');
  await world.reaches(id, { state: 'succeeded', scheduledAt: '2025-01-01T06:00:00.000Z' });
});

test('a start run waits for startAt', async () => {
  const world = await running('2025-01-01T00:00Z', {
    a: { runOnStart: true, startAt: '2025-02-01', job: 'work' },
  });
  expect(await world.story('a')).toEqual(['02-01 00:00:00 scheduled']);
  await world.ledger.schedules.apply({
    a: { runOnStart: true, startAt: '2025-06-01', job: 'work' },
  });
  await world.ledger.schedules.pause('a');
  world.travel('2025-06-01T00:00Z');
  await expect.poll(() => world.story('a')).toEqual(['06-01 00:00:00 skipped Suspended']);
});

describe('a window', () => {
  const day = { start: '0 8 * * *', end: '0 18 * * *', desiredReplicas: 3, group: 'web' };

  test('is stored, asked alone or in its group, and pruned', async () => {
    const { ledger } = await createWorld({ startAt: '2025-01-01T13:00Z' });
    const windows = {
      day,
      lunch: { start: '0 12 * * *', end: '0 14 * * *', desiredReplicas: 7, group: 'web' },
    };
    await ledger.schedules.apply({}, { windows });
    expect((await ledger.schedules.apply({}, { windows })).unchanged).toEqual([
      'window:day',
      'window:lunch',
    ]);
    expect(await ledger.windows.get('day')).toMatchObject({ active: true, desiredReplicas: 3 });
    expect(await ledger.windows.get('web')).toMatchObject({ active: true, desiredReplicas: 7 });
    await ledger.schedules.apply({}, { windows: { day }, prune: true });
    expect([
      (await ledger.windows.get('web')).desiredReplicas,
      await ledger.windows.get('lunch'),
    ]).toEqual([3, null]);
  });

  test("starts a job at each edge once, and holds a queue's concurrency while it is open", async () => {
    const edges = {
      onOpen: { job: 'work', payload: 'up' },
      onClose: { job: 'work', payload: 'down' },
    };
    const windows = { day: { ...day, ...edges, queueConcurrency: { default: 20 } } };
    const world = await running('2025-01-01T00:00Z', {}, { windows });
    const concurrency = async () => (await world.ledger.queues.limits('default')).concurrency;
    const payloads = () => world.calls.map(({ payload }) => payload);
    await world.ledger.queues.limits('default', { concurrency: 2 });

    world.travel('2025-01-01T08:00Z');
    await expect.poll(concurrency).toBe(20);
    await world.reaches(tickId('day:open', '2025-01-01T08:00Z'), { state: 'succeeded' });
    await world.ledger.schedules.apply({}, { windows });
    world.travel('2025-01-01T18:00Z');
    await expect.poll(concurrency).toBe(2);
    await expect.poll(payloads).toEqual(['up', 'down']);

    expect(
      (
        await world.ledger.schedules.apply(
          {},
          { windows: { day: { ...day, onOpen: edges.onOpen } } },
        )
      ).removed,
    ).toEqual(['day:close']);
    expect(await world.ledger.windows.remove('day')).toBe(true);
    expect(await world.ledger.schedules.list()).toEqual([]);
  });
});

test('the timeline has a tick from beyond its end that is moved back into it', async () => {
  const { ledger } = await createWorld({ startAt: '2027-01-08T06:00Z' });
  await ledger.schedules.apply(
    {
      sunday: {
        cron: '0 9 * * sun',
        except: [{ calendar: 'weekend' }],
        onExcluded: 'previous',
        job: 'work',
      },
    },
    { calendars: { weekend: { weekdays: ['sat', 'sun'] } } },
  );
  expect(await ledger.schedules.timeline({ ahead: '24h' })).toMatchObject([
    { coming: ['2027-01-08T09:00:00.000Z'] },
  ]);
});
