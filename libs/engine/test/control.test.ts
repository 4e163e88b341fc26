import { describe, expect, test } from 'vitest';
import { HOUR } from '#core';
import { defineJob, handle } from '#engine';
import { fail, gate, untilAborted } from '../../../test/support/handlers.js';
import { createWorld, tickId } from '../../../test/support/world.js';

const hourly = { cron: '@hourly', job: 'work', backoffLimit: 0 };
const refusal = (message) => ({ code: 'WrongState', message: expect.stringContaining(message) });

test('trigger runs a suspended schedule, in its turn', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.ledger.schedules.apply({ a: { ...hourly, suspend: true, payload: 1 } });
  await world.startWorker({ then: () => opened });
  const first = await world.ledger.schedules.trigger('a');
  await world.reaches(first.id, { state: 'running', schedule: 'a', payload: 1 });
  const second = await world.ledger.schedules.trigger('a');
  await world.reaches(second.id, { reason: 'AlreadyActive' });
  open();
  await world.reaches(second.id, { state: 'succeeded' });
  await expect(world.ledger.schedules.trigger('b')).rejects.toMatchObject({ code: 'NotFound' });
});

describe('cancel', () => {
  test('stops a running attempt from another connection, and drops its result', async () => {
    const world = await createWorld();
    await world.startWorker({
      on: await world.open(),
      then: (run) => untilAborted(run).then(() => 'late'),
    });
    const { id } = await world.ledger.enqueue('work');
    await expect.poll(() => world.calls.length).toBe(1);
    await world.ledger.runs.cancel(id);

    const attemptHistory = [{ cause: 'Cancelled', finishedAt: expect.any(String) }];
    await world.reaches(id, {
      state: 'cancelled',
      reason: 'Cancelled',
      result: null,
      attemptHistory,
    });
    await expect(world.ledger.runs.cancel(id)).rejects.toMatchObject(refusal('ended as cancelled'));
    await expect(world.ledger.runs.cancel('nope')).rejects.toMatchObject({ code: 'NotFound' });
  });

  test('keeps a staged tick from running, even through an edit, with its record gone', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
    await world.ledger.schedules.apply({ a: hourly });
    world.freeze('2025-01-01T00:59:58Z');
    await Promise.all([world.ledger.startProducer(), world.startWorker(), world.produced()]);
    await world.ledger.runs.cancel(tickId('a', '2025-01-01T01:00Z'));
    await world.raw.zadd(`${world.keys.base}expiry`, 0, tickId('a', '2025-01-01T01:00Z'));
    await expect.poll(() => world.story('a')).toEqual([]);
    await world.ledger.schedules.apply({ a: { ...hourly, payload: 1 } });
    await world.produced();
    world.travel('2025-01-01T02:00Z');
    await expect.poll(() => world.story('a')).toEqual(['01-01 02:00:00 succeeded']);
  });
});

describe('retry', () => {
  async function withFailedTick(fields) {
    const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
    const { opened, open } = gate();
    await world.ledger.schedules.apply({ a: { ...hourly, payload: 'march', ...fields } });
    world.travel(HOUR);
    await world.ledger.startProducer();
    await world.startWorker({ then: () => (world.calls.length === 1 ? fail() : opened) });
    const failed = await world.reaches(tickId('a', '2025-01-01T01:00Z'), { state: 'failed' });
    return { world, failed, open, runs: world.ledger.runs };
  }

  test('makes a new run of the same work, and leaves the old outcome alone', async () => {
    const { world, failed, open, runs } = await withFailedTick();
    await world.ledger.schedules.apply({ a: { ...hourly, payload: 'april' } });
    const { id } = await runs.retry(failed.id);
    open();
    const { scheduledAt } = failed;
    await world.reaches(id, {
      state: 'succeeded',
      retryOf: failed.id,
      scheduledAt,
      idempotencyKey: failed.id,
    });
    expect(world.calls[1]).toMatchObject({
      id,
      idempotencyKey: failed.id,
      payload: 'march',
      attempt: 1,
    });
    expect(id).not.toMatch(/-\d+$/);
    expect(await runs.get(failed.id)).toEqual({ ...failed, retriedBy: id });
  });

  test('refuses work that is unfinished or has succeeded, even once that retry is trimmed', async () => {
    const { world, failed, open, runs } = await withFailedTick({ successfulJobsHistoryLimit: 0 });
    const racing = await Promise.allSettled([1, 2, 3].map(() => runs.retry(failed.id)));
    expect(racing.map(({ reason }) => reason)).toMatchObject([
      undefined,
      refusal('unfinished'),
      refusal('unfinished'),
    ]);
    open();
    await expect.poll(() => runs.get(racing[0].value.id)).toBeNull();
    await expect(runs.retry(failed.id)).rejects.toMatchObject(refusal('has succeeded'));

    await runs.retry(failed.id, { force: true });
    await expect.poll(() => world.calls.length).toBe(3);
    await expect.poll(() => world.runs()).toHaveLength(1);
    await world.ledger.schedules.remove('a');
    world.travel(31 * 24 * HOUR);
    await expect
      .poll(async () =>
        (await world.storedKeys()).filter((key) => /^(family|run|attempts)/.test(key)),
      )
      .toEqual([]);
  });

  test('takes a skipped tick, but not a stretch of them', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
    await world.ledger.schedules.apply({ one: hourly, many: { ...hourly, cron: '*/10 * * * *' } });
    world.travel(2 * HOUR);
    await Promise.all([world.ledger.startProducer(), world.startWorker(), world.produced()]);
    const { id } = await world.ledger.runs.retry(tickId('one', '2025-01-01T01:00Z'));
    await world.reaches(id, { state: 'succeeded', scheduledAt: '2025-01-01T01:00:00.000Z' });
    await expect(
      world.ledger.runs.retry(tickId('many', '2025-01-01T00:40Z')),
    ).rejects.toMatchObject(refusal('several'));
  });

  test('by state and label, does each piece of work once', async () => {
    const world = await createWorld();
    await world.startWorker({ then: () => world.calls.length <= 4 && fail() });
    const enqueue = (team) =>
      world.ledger.enqueue('work', team, { labels: { team }, backoffLimit: 0 });
    const [{ id }] = await Promise.all(['ops', 'ops', 'web'].map(enqueue));
    await expect.poll(() => world.runs(undefined, 'failed')).toHaveLength(3);
    await world.reaches((await world.ledger.runs.retry(id)).id, { state: 'failed' });

    const query = { state: 'failed', labels: { team: 'ops' } };
    expect((await world.ledger.runs.retryAll(query)).retried).toHaveLength(2);
    expect(await world.ledger.runs.retryAll(query)).toMatchObject({
      retried: [],
      refused: [{}, {}],
    });
    await expect
      .poll(() => world.runs(undefined, 'succeeded'))
      .toMatchObject([{ payload: 'ops' }, { payload: 'ops' }]);
  });
});

test('output and progress show while a run is under way, and following ends with it', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  const then = async (run) => {
    run.log({ rows: 1n, error: new Error('slow') }, `try ${run.attempt}`);
    if (run.attempt === 1) await fail();
    run.progress({ done: 0.5 });
    await opened;
    run.log('last');
  };
  await world.startWorker({ then });
  const { id } = await world.ledger.enqueue('work', null, { backoff: { seconds: 0 } });
  const following = world.output(id, { follow: true });
  await world.reaches(id, { state: 'running', progress: { done: 0.5 } });
  const early = [1, 2].map((n) => `try ${n} {"rows":"1","error":"Error: slow"}`);
  expect(await world.output(id)).toEqual(early);
  open();
  expect(await following).toEqual([...early, 'last']);
});

test('a one-off job runs once, however often it is applied or edited, until it is removed', async () => {
  const world = await createWorld();
  const { schedules } = world.ledger;
  const apply = (payload) =>
    schedules.apply(
      {},
      { jobs: { migrate: { job: 'work', payload, successfulJobsHistoryLimit: 0 } } },
    );
  const state = async () => (await schedules.get('migrate')).oneOff.state;
  await Promise.all([world.startWorker(), apply(1), apply(1)]);
  await expect.poll(state).toBe('succeeded');
  await apply(1);
  await apply(2);
  expect([await world.runs(), await state()]).toEqual([[], 'succeeded']);

  await schedules.remove('migrate');
  await apply(3);
  await expect.poll(() => world.calls.map(({ payload }) => payload)).toEqual([1, 3]);
});

test("a retry takes the worker's present definition, and outlasts newer history", async () => {
  const world = await createWorld();
  const start = (options, run) =>
    world.startWorker({ handlers: [handle(defineJob('work', options), run)] });
  const enqueue = async (payload) =>
    (await world.ledger.enqueue('work', payload, { successfulJobsHistoryLimit: 1 })).id;
  const old = await start({ backoffLimit: 0 }, ({ payload }) => payload && fail());
  const failed = await world.reaches(await enqueue(true), { state: 'failed' });
  await world.reaches(await enqueue(false), { state: 'succeeded' });
  await old.stop();

  await start({ backoff: { seconds: 0 } }, ({ attempt }) => attempt === 1 && fail());
  await world.reaches((await world.ledger.runs.retry(failed.id)).id, {
    state: 'succeeded',
    attempts: 2,
  });
});

test('an attempt that fails after its schedule was removed is not retried', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.ledger.schedules.apply({}, { jobs: { a: { job: 'work' } } });
  await world.startWorker({ then: () => opened.then(fail) });
  await expect.poll(() => world.calls.length).toBe(1);
  await world.ledger.schedules.remove('a');
  open();
  await world.reaches(world.calls[0].id, { state: 'cancelled', attempts: 1 });
});

test('unless a state is given, only failed runs are retried together', async () => {
  const { ledger } = await createWorld();
  await ledger.runs.cancel((await ledger.enqueue('work')).id);
  expect((await ledger.runs.retryAll({ job: 'work' })).retried).toEqual([]);
  expect((await ledger.runs.retryAll({ state: 'cancelled' })).retried).toHaveLength(1);
});
