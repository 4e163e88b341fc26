import { describe, expect, onTestFinished, test } from 'vitest';
import { SECOND } from '#core';
import { fail, untilAborted } from '../../../test/support/handlers.js';
import { interceptScripts } from '../../../test/support/script-calls.js';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00Z';
const ONCE = { backoffLimit: 0 };

const many = (length, run) =>
  Array.from({ length }, (_, payload) => ({ job: 'work', payload, ...run }));
const count = async ({ runs }, query) => (await runs.list({ ...query, limit: 100_000 })).length;

/** Calls `then` after each call of a script, until the test ends. */
function afterEach(script, then) {
  const spy = interceptScripts(async (name, send) => {
    const reply = await send();
    if (name === script) await then();
    return reply;
  });
  onTestFinished(() => spy.mockRestore());
}

/** More failures than one step takes, with a worker that fails their retries too. */
async function failures(options) {
  const world = await createWorld(options);
  const { ledger } = world;
  await world.startWorker({ then: fail, concurrency: 100 });
  for (const group of ['a', 'b', 'c']) await ledger.enqueueMany(many(200, { group, ...ONCE }));
  const settled = () =>
    expect
      .poll(() => ledger.runs.cancelAll({ job: 'work' }, { dryRun: true }))
      .toEqual({ cancelled: 0 });
  await settled();
  return { world, ledger, settled };
}

describe('retryAll', () => {
  test('does not retry its own retries, however soon they fail', async () => {
    const { ledger, settled } = await failures({ partitions: 3 });
    const dry = await ledger.runs.retryAll({}, { dryRun: true });
    expect(dry.retried.filter(({ id }) => id === null)).toHaveLength(600);
    expect(await count(ledger)).toBe(600);

    afterEach('retry-many', settled);
    const progress = [];
    const report = await ledger.runs.retryAll({}, { onProgress: (step) => progress.push(step) });
    expect(report.retried.map(({ retryOf }) => retryOf)).toEqual(
      dry.retried.map(({ retryOf }) => retryOf),
    );
    expect(report.refused).toEqual([]);
    expect(progress).toEqual([0, 500, 600].map((done) => ({ done, total: 600 })));
    expect(await count(ledger, { group: 'b' })).toBe(400);

    expect((await ledger.runs.retryAll({}, { force: true })).retried).toHaveLength(600);
    expect(await count(ledger)).toBe(1800);
  });

  test('two operators at once retry each run once, though the retries fail meanwhile', async () => {
    const { ledger, settled } = await failures();
    afterEach('retry-many', settled);
    const reports = await Promise.all([ledger.runs.retryAll({}), ledger.runs.retryAll({})]);
    expect(reports.flatMap(({ retried }) => retried)).toHaveLength(600);
    expect(await count(ledger)).toBe(1200);
  });

  test('a repeat after an interruption retries only the rest', async () => {
    const { ledger } = await failures();
    await ledger.queues.pause('default');
    const stop = new AbortController();
    const onProgress = ({ done }) => done > 0 && stop.abort(new Error('enough'));
    await expect(ledger.runs.retryAll({}, { signal: stop.signal, onProgress })).rejects.toThrow(
      'enough',
    );
    const { retried, refused } = await ledger.runs.retryAll({});
    expect([retried.length, refused.length]).toEqual([100, 500]);
    expect(await count(ledger, { state: 'waiting' })).toBe(600);
  });

  test('a failed retry stands for its run, and a cancelled one does not', async () => {
    const { ledger, add, clock, explain } = await createStaged(({ id, idempotencyKey }) => {
      throw new Error(id === idempotencyKey ? 'outage' : 'bug');
    });
    const { runs } = ledger;
    const [id] = await add('a', ONCE);
    await clock.advance(0);
    await runs.retryAll({ error: 'outage' });
    await runs.cancelAll({ job: 'work' });
    const [retry] = (await runs.retryAll({ error: 'outage' })).retried;
    await clock.advance(0);
    expect(await runs.get(id)).toMatchObject({ retriedBy: retry.id });
    expect(await explain(id)).toContain(`again as ${retry.id}, which ended as failed`);

    expect(await runs.retryAll({ error: 'outage' })).toEqual({
      retried: [],
      refused: [{ id, message: expect.stringContaining('retried already') }],
    });
    expect(await runs.retryAll({})).toMatchObject({
      retried: [{ retryOf: retry.id }],
      refused: [],
    });
  });

  test('keeps the order of an ordered group, also of runs that fell due together', async () => {
    let broken = true;
    const { ledger, add, clock, starts } = await createStaged(() => broken && fail());
    await ledger.queues.limits('default', { perGroup: { ordered: true } });
    await add('a b c d e f g h', { group: 'acme', ...ONCE });
    await clock.advance(0);
    const order = starts.splice(0);
    broken = false;
    await ledger.runs.retryAll({ group: 'acme' });
    await clock.advance(0);
    expect(starts).toEqual(order);
  });

  test('takes the newest up to `limit`, oldest first, and copies large payloads a few at a time', async () => {
    const { ledger, freeze } = await createWorld({ startAt: START });
    const ids = [];
    for (let index = 0; index < 8; index++) {
      freeze(new Date(Date.parse(START) + index * SECOND).toISOString());
      ids.push((await ledger.enqueue('work', 'x'.repeat(800_000))).id);
    }
    await ledger.runs.cancelAll({ job: 'work' });
    let calls = 0;
    afterEach('retry-many', () => calls++);
    const after = await ledger.runs.get(ids[7]);
    const { retried } = await ledger.runs.retryAll({ state: 'cancelled', limit: 6, after });
    expect(retried.map(({ retryOf }) => retryOf)).toEqual(ids.slice(1, 7));
    expect(calls).toBe(2);
  });
});

describe('cancelAll', () => {
  test('cancels what matches, and leaves the queue in its order', async () => {
    const world = await createWorld({ startAt: START });
    const { ledger } = world;
    const made = await ledger.enqueueMany(
      many(5000).map((run) => ({ ...run, labels: { kept: String(run.payload % 4 !== 0) } })),
    );
    await ledger.enqueueMany(
      [{ delay: '1h' }, { priority: 1 }, { group: 'a' }].flatMap((run) =>
        many(20, { labels: { kept: 'false' }, ...run }),
      ),
    );
    const query = { labels: { kept: 'false' } };
    expect(await ledger.runs.cancelAll(query, { dryRun: true })).toEqual({ cancelled: 1310 });
    expect(await ledger.runs.cancelAll(query)).toEqual({ cancelled: 1310 });
    expect(await ledger.runs.cancelAll(query)).toEqual({ cancelled: 0 });

    const waiting = await world.raw.lrange(`${world.keys.queues}:default:wait`, 0, -1);
    expect(waiting.reverse()).toEqual(made.filter((_, index) => index % 4).map(({ id }) => id));
    expect(await world.queue().getJobCounts('delayed', 'prioritized')).toEqual({
      delayed: 0,
      prioritized: 0,
    });
  });

  test("stops a group's running attempts, and no other group's", async () => {
    const world = await createWorld({ partitions: 3 });
    const { ledger } = world;
    await world.startWorker({ then: untilAborted });
    for (const group of ['a', 'b']) await ledger.enqueueMany(many(2, { group }));
    await expect.poll(() => world.calls).toHaveLength(4);
    expect(await ledger.runs.cancelAll({ group: 'a' })).toEqual({ cancelled: 2 });
    await expect
      .poll(() => world.calls.filter(({ signal }) => signal.aborted))
      .toMatchObject([{ group: 'a' }, { group: 'a' }]);
    expect(await ledger.runs.cancelAll({ state: 'running' })).toEqual({ cancelled: 2 });
  });

  test('ends while runs are enqueued faster than it cancels them', async () => {
    const { ledger, freeze } = await createWorld({ startAt: START });
    let now = Date.parse(START);
    freeze(new Date(now).toISOString());
    await ledger.enqueueMany([...many(1100), ...many(1, { delay: '1d' })]);
    afterEach(
      'cancel-many',
      () => (freeze(new Date(++now).toISOString()), ledger.enqueueMany(many(600))),
    );
    expect(await ledger.runs.cancelAll({ job: 'work' })).toEqual({ cancelled: 1101 });
  });

  test("leaves a schedule's coming tick alone, unless it is asked for", async () => {
    const world = await createWorld({ startAt: START });
    const { schedules, runs } = world.ledger;
    world.freeze('2027-01-04T00:59:58Z');
    await schedules.apply({ hourly: { cron: '@hourly', job: 'work' } });
    const backfilled = await schedules.backfill('hourly', { from: '2027-01-03', to: '2027-01-03' });
    await world.ledger.startProducer();
    await expect.poll(() => world.runs('hourly', 'scheduled')).toHaveLength(1);

    expect(await runs.cancelAll({ job: 'work' })).toEqual({ cancelled: 24 });
    expect((await schedules.edits('hourly'))[0].summary).toBe('Cancelled 24 runs');
    expect((await runs.explain(backfilled[0].run)).sentences[1]).toContain('cancelled by');
    expect(await runs.cancelAll({ job: 'work', state: 'scheduled' })).toEqual({ cancelled: 1 });
  });

  test('cancels nothing without a filter, with a bad option, or once it is aborted', async () => {
    const { ledger } = await createWorld();
    await ledger.enqueue('work');
    for (const query of [{}, { labels: {} }, { group: undefined }, { limit: 5 }])
      await expect(ledger.runs.cancelAll(query)).rejects.toThrow('would cancel every run');
    const cancel = (options) => ledger.runs.cancelAll({ job: 'work' }, options);
    await expect(cancel({ dryrun: true })).rejects.toThrow('"dryRun"');
    await expect(cancel({ signal: AbortSignal.abort() })).rejects.toThrow('aborted');
    expect(await count(ledger, { state: 'waiting' })).toBe(1);
  });
});
