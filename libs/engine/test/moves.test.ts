import { describe, expect, test } from 'vitest';
import { fail } from '../../../test/support/handlers.js';
import { createWorld, tickId } from '../../../test/support/world.js';

const hourly = { cron: '@hourly', job: 'work', catchUp: 'all' };

async function worldWith(schedules) {
  const world = await createWorld({ startAt: '2025-03-01T00:30Z' });
  await world.ledger.schedules.apply(schedules);
  return { world, schedules: world.ledger.schedules };
}

test('a pause with an end outlasts edits, and needs no producer to hold', async () => {
  const { world, schedules } = await worldWith({ a: hourly });
  world.travel('2025-03-01T01:30Z');
  await schedules.pause('a', { note: 'migration', until: '2025-03-01 04:00' });
  await schedules.apply({ a: { ...hourly, payload: 1 } });
  expect(await schedules.get('a')).toMatchObject({
    pause: { note: 'migration' },
    next: '2025-03-01T04:00:00.000Z',
  });
  world.travel('2025-03-01T04:10Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await world.story('a')).toEqual([
    '03-01 01:00:00 waiting',
    '03-01 02:00:00 skipped Suspended x2',
    '03-01 04:00:00 waiting',
  ]);
  expect((await schedules.get('a')).pause).toBeNull();
});

test('one tenant, or all, can be paused; a staged tick is taken back; resuming fires nothing', async () => {
  const { world, schedules } = await worldWith({
    a: { ...hourly, labels: { tenant: '1' } },
    b: hourly,
  });
  world.freeze('2025-03-01T00:59:58Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await schedules.pause({ labels: { tenant: '1' } })).toMatchObject([{ schedule: 'a' }]);
  world.travel('2025-03-01T02:30Z');
  expect(await schedules.resume({ labels: {} })).toMatchObject([{ schedule: 'a' }]);
  await world.produced();
  expect(await world.story('a')).toEqual(['03-01 01:00:00 skipped Suspended x2']);
  expect(await world.runs('b', 'waiting')).toHaveLength(2);
  expect(await schedules.pause({ labels: {} })).toHaveLength(2);
});

test('a skipped and a postponed tick outlast an edit and an outage', async () => {
  const latest = { ...hourly, catchUp: 'latest' };
  const { world, schedules } = await worldWith({ a: latest });
  expect(await schedules.postpone('a', { by: '270m' })).toMatchObject([
    { until: '2025-03-01T05:30:00.000Z' },
  ]);
  await schedules.skip('a', { tick: '2025-03-01 04:00' });
  await schedules.apply({ a: { ...latest, payload: 1 } });
  expect((await schedules.get('a')).moves).toHaveLength(2);

  world.travel('2025-03-01T04:10Z');
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  await expect
    .poll(() => world.story('a'))
    .toEqual([
      '03-01 01:00:00 scheduled',
      '03-01 02:00:00 skipped Superseded x1',
      '03-01 03:00:00 succeeded',
      '03-01 04:00:00 skipped SkippedByOperator x1',
    ]);
  world.travel('2025-03-01T06:10Z');
  await world.reaches(tickId('a', '2025-03-01T01:00Z'), { state: 'succeeded' });
});

test('a tick postponed to after a pause runs', async () => {
  const { world, schedules } = await worldWith({ a: hourly });
  await schedules.postpone('a', { to: '2025-03-01 02:30' });
  await schedules.pause('a', { until: '2025-03-01 02:15' });
  world.travel('2025-03-01T02:30Z');
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  await expect
    .poll(() => world.story('a'))
    .toEqual(['03-01 01:00:00 succeeded', '03-01 02:00:00 skipped Suspended x1']);
});

test.each([
  [
    (s) => s.skip('a', { tick: '2025-03-01 02:30' }),
    'the nearest: 2025-03-01T02:00:00.000Z and 2025-03-01T03:00',
  ],
  [(s) => s.skip('a', { tick: '2025-03-01 00:00' }), 'has passed'],
  [(s) => s.postpone('a', { to: '2025-03-01 00:45' }), 'after the tick'],
  [(s) => s.pause('a', { until: '2020-01-01' }), 'has passed'],
  [(s) => s.pause('b'), 'no schedule is named "b"'],
])('refusal %# changes nothing', async (move, message) => {
  const { schedules } = await worldWith({ a: hourly });
  const before = await schedules.get('a');
  await expect(move(schedules)).rejects.toThrow(message);
  expect(await schedules.get('a')).toEqual(before);
});

describe('backfill', () => {
  const standings = (ticks) => ticks.map(({ standing }) => standing);
  const range = { from: '2025-02-28 23:00', to: '2025-03-01 04:00' };

  /** 01:00 failed, 02:00 and 03:00 were superseded, and 04:00 succeeded. */
  async function afterTrouble(fields) {
    const schedule = {
      ...hourly,
      catchUp: 'latest',
      backoffLimit: 0,
      startingDeadlineSeconds: 9000,
      ...fields,
    };
    const { world, schedules } = await worldWith({ a: schedule });
    let running = 0;
    const overlaps = [];
    const then = async () => {
      overlaps.push(running++);
      await new Promise((resolve) => setTimeout(resolve, 20));
      running--;
      if (world.calls.length === 1) await fail();
    };
    await Promise.all([world.ledger.startProducer(), world.startWorker({ then })]);
    world.travel('2025-03-01T01:00Z');
    await world.reaches(tickId('a', '2025-03-01T01:00Z'), { state: 'failed' });
    world.travel('2025-03-01T04:10Z');
    await expect
      .poll(async () => (await schedules.get('a')).lastSuccessfulScheduledAt)
      .not.toBeNull();
    const busy = ['tickets', 'runs:open'].map((name) => world.keys.base + name);
    const idle = () => expect.poll(() => world.raw.exists(busy)).toBe(0);
    return { world, schedules, overlaps, idle };
  }

  test('runs only what has not succeeded, oldest first, one at a time, and once', async () => {
    const { world, schedules, overlaps, idle } = await afterTrouble();
    const missing = Array(5).fill('missing');
    expect(standings(await schedules.backfill('a', { ...range, dryRun: true }))).toEqual([
      ...missing,
      'succeeded',
    ]);
    const [first, second] = await Promise.all([
      schedules.backfill('a', range),
      schedules.backfill('a', range),
    ]);
    expect([...first, ...second].filter(({ run }) => run)).toHaveLength(5);
    await idle();

    const made = world.calls.slice(2);
    expect(made.map(({ scheduledAt }) => scheduledAt.getUTCHours())).toEqual([23, 0, 1, 2, 3]);
    expect(made[2]).toMatchObject({
      idempotencyKey: tickId('a', '2025-03-01T01:00Z'),
      id: expect.stringMatching(/^run_/),
    });
    expect(Math.max(...overlaps)).toBe(0);
    expect(standings(await schedules.backfill('a', { ...range, force: true }))).toEqual(
      Array(6).fill('succeeded'),
    );
    await expect(world.ledger.runs.retry(tickId('a', '2025-03-01T01:00Z'))).rejects.toThrow(
      'has succeeded',
    );
  });

  test('where history was trimmed, it still knows what has succeeded', async () => {
    const { world, schedules, idle } = await afterTrouble({ successfulJobsHistoryLimit: 0 });
    await schedules.backfill('a', range);
    await idle();
    expect(standings(await schedules.backfill('a', { ...range, force: true }))).toEqual(
      Array(6).fill('succeeded'),
    );
    expect(world.calls).toHaveLength(7);
  });

  test('by label, runs only the tenants with no successful March run', async () => {
    const monthly = (payload) => ({
      cron: '0 6 1 * *',
      job: 'work',
      payload,
      backoffLimit: 0,
      labels: { kind: 'bill' },
    });
    const { world, schedules } = await worldWith({
      good: monthly(false),
      bad: monthly(true),
      other: hourly,
    });
    await schedules.pause('other');
    world.travel('2025-03-31T00:00Z');
    await Promise.all([
      world.ledger.startProducer(),
      world.startWorker({ then: ({ payload }) => payload && fail() }),
    ]);
    await world.reaches(tickId('good', '2025-03-01T06:00Z'), { state: 'succeeded' });
    await world.reaches(tickId('bad', '2025-03-01T06:00Z'), { state: 'failed' });
    expect(
      await schedules.backfill(
        { labels: { kind: 'bill' } },
        { from: '2025-03-01', to: '2025-03-31' },
      ),
    ).toMatchObject([
      { schedule: 'bad', run: expect.any(String) },
      { schedule: 'good', run: null },
    ]);
  });

  test('leaves to the producer the ticks that it has not reached', async () => {
    const { world, schedules } = await worldWith({ a: hourly });
    world.travel('2025-03-01T01:10Z');
    expect(standings(await schedules.backfill('a', range))).toEqual([
      'missing',
      'missing',
      'unfinished',
    ]);
  });
});
