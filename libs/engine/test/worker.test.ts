import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { HOUR } from '#core';
import { defineJob, handle, NonRetryableError } from '#engine';
import { causes, fail, gate, hang, untilAborted } from '../../../test/support/handlers.js';
import { createWorld, tickId } from '../../../test/support/world.js';

test('a handler gets its run, and the ledger gets its result', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  const payload = { list: [], none: null, exact: 0.1 + 0.2, text: 'é\u0000\ud800' };
  await world.ledger.schedules.apply({ a: { cron: '@hourly', job: 'work', payload } });
  world.travel(HOUR);
  await world.ledger.startProducer();
  await world.startWorker({
    then: (run) => (run.log('hello', { n: 1 }), run.progress(50), payload),
  });

  const id = tickId('a', '2025-01-01T01:00Z');
  expect(await world.reaches(id, { state: 'succeeded' })).toMatchObject({
    schedule: 'a',
    job: 'work',
    scheduledAt: '2025-01-01T01:00:00.000Z',
    reason: null,
    attempts: 1,
    until: null,
    result: payload,
    progress: 50,
  });
  expect(world.calls).toEqual([
    expect.objectContaining({
      id,
      idempotencyKey: id,
      payload,
      schedule: 'a',
      scheduledAt: new Date('2025-01-01T01:00Z'),
      lastSuccessfulScheduledAt: null,
      attempt: 1,
    }),
  ]);
  expect(world.logs).toContainEqual({ level: 'info', message: 'hello', n: 1, run: id, attempt: 1 });
});

test('a result that cannot be stored does not fail the run', async () => {
  const world = await createWorld();
  await world.startWorker({ then: ({ payload }) => (payload ? 'x'.repeat(70_000) : 1n) });
  for (const payload of [true, false]) {
    const { id } = await world.ledger.enqueue('work', payload);
    await world.reaches(id, { state: 'succeeded', result: null });
  }
});

describe('retries', () => {
  test('the wait doubles up to its cap, and backoffLimit ends the run', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
    world.freeze('2025-01-01T00:00Z');
    await world.startWorker({ then: fail });
    const { id } = await world.ledger.enqueue('work', null, {
      backoffLimit: 3,
      backoff: { maxSeconds: 30 },
    });

    for (const [index, wait] of [10_000, 20_000, 30_000].entries()) {
      await world.reaches(id, { state: 'waiting', reason: 'Backoff', attempts: index + 1 });
      await expect.poll(() => world.queue().getDelayedCount()).toBe(1);
      const read = "return cmsgpack.unpack(redis.call('HGET', KEYS[1], ARGV[1])).readyAt";
      const readyAt = await world.raw.eval(read, 1, `${world.keys.base}tickets`, `default:${id}`);
      expect(readyAt - world.now()).toBe(wait);
      world.freeze(new Date(world.now() + wait).toISOString());
    }
    const run = await world.reaches(id, { state: 'failed', reason: 'BackoffLimitExceeded' });
    expect(world.calls.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4]);
    expect(run.attemptHistory[3]).toMatchObject({
      cause: 'Error',
      error: expect.stringMatching(/^Error: no luck/),
    });
    await expect
      .poll(() => world.queue().getFailed())
      .toMatchObject([
        { failedReason: 'BackoffLimitExceeded', stacktrace: [run.attemptHistory[3].error] },
      ]);
  });

  test("enqueue wins over the worker's definition, which wins over the default", async () => {
    const world = await createWorld();
    const job = defineJob('work', { backoffLimit: 2, backoff: { seconds: 0 } });
    await world.startWorker({ handlers: [handle(job, fail), handle('plain', fail)] });
    for (const [name, options, attempts] of [
      ['work', { backoffLimit: 1, backoff: { maxSeconds: 5 } }, 2],
      ['work', {}, 3],
      ['plain', { backoff: { seconds: 0 } }, 7],
    ]) {
      const { id } = await world.ledger.enqueue(name, null, options);
      expect((await world.reaches(id, { state: 'failed' })).attempts).toBe(attempts);
    }
  });

  test('a payload that the schema refuses fails at once, and the handler is not called', async () => {
    const world = await createWorld();
    const job = defineJob('work', { payload: z.object({ team: z.string() }) });
    await world.startWorker({ handlers: [handle(job, (run) => world.calls.push(run))] });
    const { id } = await world.ledger.enqueue('work', { team: 7 });
    const run = await world.reaches(id, { state: 'failed', reason: 'InvalidPayload', attempts: 1 });
    expect(run.attemptHistory[0].error).toMatch(/^payload.team: /);
    expect(world.calls).toEqual([]);
  });

  test('a NonRetryableError, or a subclass of it, ends the run at once', async () => {
    class CardDeclined extends NonRetryableError {
      name = 'CardDeclined';
    }
    const world = await createWorld();
    await world.startWorker({ then: () => Promise.reject(new CardDeclined('no funds')) });
    const { id } = await world.ledger.enqueue('work');
    const attemptHistory = [{ cause: 'Error', error: expect.stringContaining('no funds') }];
    await world.reaches(id, { state: 'failed', reason: 'FailurePolicy', attemptHistory });
  });

  test.each([null, 'half \ud83d', { code: 1 }])(
    'throwing %j is a failed attempt',
    async (thrown) => {
      const world = await createWorld();
      await world.startWorker({ then: () => Promise.reject(thrown) });
      const { id } = await world.ledger.enqueue('work', null, { backoffLimit: 0 });
      expect(causes(await world.reaches(id, { state: 'failed' }))).toEqual(['Error']);
    },
  );
});

describe('activeDeadlineSeconds', () => {
  test.each([
    ['returns quietly when aborted', untilAborted],
    ['never settles', hang],
  ])('fails a handler that %s, and frees its slot', async (_, stuck) => {
    const world = await createWorld();
    await world.startWorker({ concurrency: 1, then: (run) => run.payload && stuck(run) });
    const first = await world.ledger.enqueue('work', true, { activeDeadlineSeconds: 1 });
    const second = await world.ledger.enqueue('work', false);

    await world.reaches(second.id, { state: 'succeeded' });
    const run = await world.reaches(first.id, {
      state: 'failed',
      reason: 'DeadlineExceeded',
      attempts: 1,
    });
    expect(Date.parse(run.finishedAt) - Date.parse(run.startedAt)).toBeGreaterThanOrEqual(999);
    expect(world.calls[0].signal.reason.code).toBe('DeadlineExceeded');
  });

  test('runs out during a back-off wait, with no worker alive', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
    const worker = await world.startWorker({ then: fail });
    const options = { activeDeadlineSeconds: 600, backoff: { seconds: 3600 } };
    const { id } = await world.ledger.enqueue('work', null, options);
    await world.reaches(id, { reason: 'Backoff' });
    await worker.stop();

    await world.ledger.startProducer();
    world.travel(600_000);
    await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded', attempts: 1 });
    await expect.poll(() => world.queue().count()).toBe(0);
  });

  test('drops a result that comes after it', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
    await world.startWorker({ leaseSeconds: 3600, then: () => (world.travel(61_000), 'late') });
    const { id } = await world.ledger.enqueue('work', null, { activeDeadlineSeconds: 60 });
    await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded', result: null });
  });
});

describe('stopping a worker', () => {
  test('lets its attempt finish, and takes no other', async () => {
    const world = await createWorld();
    const { opened, open } = gate();
    const worker = await world.startWorker({ shutdownTimeoutSeconds: 60, then: () => opened });
    const first = await world.ledger.enqueue('work');
    await world.reaches(first.id, { state: 'running' });

    const stopped = worker.stop();
    await world.ledger.enqueue('work');
    open();
    await stopped;
    expect((await world.runs()).map(({ state }) => state).sort()).toEqual(['succeeded', 'waiting']);
    expect(await world.queue().getJobCounts('active', 'completed')).toEqual({
      active: 0,
      completed: 1,
    });
  });

  test('hands back what outlasts the drain, without counting a failure', async () => {
    const world = await createWorld();
    const worker = await world.startWorker({ then: untilAborted });
    const { id } = await world.ledger.enqueue('work', null, { backoffLimit: 0 });
    await expect.poll(() => world.calls.length).toBe(1);
    await worker.stop();
    expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'waiting', reason: null });

    await world.startWorker();
    expect(causes(await world.reaches(id, { state: 'succeeded' }))).toEqual(['Shutdown', null]);
  });
});

test.each([
  [{ handlers: { work: 'nope' } }, 'got "nope" for "work"'],
  [{ handlers: [() => {}] }, 'got a function in the list'],
  [{ handlers: [handle('a', fail), handle('a', fail)] }, 'two handlers for "a"'],
  [{ handlers: 'missing.ts' }, 'missing.ts: no such file'],
  [{ handlers: [handle(defineJob('a', { isolation: 'process' }), fail)] }, 'from a module'],
  [{ concurency: 2 }, 'did you mean "concurrency"?'],
])('startWorker refuses %j', async (options, message) => {
  const { ledger } = await createWorld();
  await expect(ledger.startWorker(options)).rejects.toThrow(message);
});

test('a signal that is first read after a cancellation, or from a copy of the run, is aborted', async () => {
  const world = await createWorld();
  await world.startWorker({ then: () => new Promise(() => {}) });
  const { id } = await world.ledger.enqueue('work');
  await expect.poll(() => world.calls.length).toBe(1);
  await world.ledger.runs.cancel(id);
  await expect.poll(() => world.logs.some(({ message }) => /^stopping/.test(message))).toBe(true);
  const { signal } = { ...world.calls[0] };
  expect(signal).toMatchObject({ aborted: true, reason: { code: 'Cancelled' } });
  expect(world.calls[0].signal).toBe(signal);

  world.calls[0].signal = 'of its own';
  expect({ ...world.calls[0] }.signal).toBe('of its own');
});
