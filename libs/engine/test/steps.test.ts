import { describe, expect, test, vi } from 'vitest';
import { finishAndFetch, Store, storeSteps } from '#redis';
import { causes, fail, gate } from '../../../test/support/handlers.js';
import { createStaged, runOnce } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

test('a step that has returned is not called again by an attempt or a retry, unless from scratch', async () => {
  const charge = vi.fn(({ idempotencyKey }) => ({ idempotencyKey, at: new Date(0) }));
  const seen = [];
  const { ledger, clock, add } = await createStaged(async (run) => {
    seen.push(await run.step('charge', charge));
    await run.step('receipt', fail);
  });
  const [id] = await add('x', { backoffLimit: 1 });
  await clock.advance('1h');
  const { id: retry } = await ledger.runs.retry(id);
  await clock.advance('1h');
  expect(charge).toHaveBeenCalledTimes(1);
  const result = { idempotencyKey: `${id}/charge`, at: '1970-01-01T00:00:00.000Z' };
  expect(seen).toEqual([result, result, result, result]);
  expect(await ledger.runs.steps(retry)).toMatchObject([{ name: 'charge', run: id, result }]);
  expect((await ledger.runs.get(id)).attemptHistory[1].step).toBe('receipt');

  await ledger.runs.retry(retry, { fromScratch: true });
  await clock.advance('1h');
  expect(charge).toHaveBeenCalledTimes(2);
});

test('a retry of an early run has the steps of the retries since', async () => {
  const calls = [];
  const { ledger, clock, add, starts } = await createStaged(async (run) => {
    for (let n = 0; n < starts.length; n++) await run.step(`s${n}`, () => calls.push(n));
    await fail();
  });
  const [id] = await add('x', { backoffLimit: 0 });
  const retry = async (of) => (await clock.advance(0), await ledger.runs.retry(of)).id;
  const first = await retry(id);
  await retry(id);
  await retry(first);
  await clock.advance(0);
  expect(calls).toEqual([0, 1, 2, 3]);
});

test('steps are matched by name, so code may change while a run is in flight', async () => {
  const calls = [];
  const { clock, add } = await createStaged(async (run) => {
    for (const name of run.attempt === 1 ? ['a', 'b', 'c'] : ['c', 'new', 'a'])
      expect(await run.step(name, () => (calls.push(name), name))).toBe(name);
    await run.sleep('deploy', '1m');
    calls.push('end');
  });
  await add('x');
  await clock.advance('1h');
  expect(calls).toEqual(['a', 'b', 'c', 'new', 'end']);
});

test('a step beside one that throws is stored before the attempt ends', async () => {
  const slow = vi.fn((clock) => clock.sleep('5s'));
  const { run } = await runOnce((run, clock) =>
    Promise.all([
      run.step('slow', () => slow(clock)),
      run.step('x', run.attempt > 1 ? Date : fail),
    ]),
  );
  expect([run.state, ...causes(run), slow.mock.calls.length]).toEqual([
    'succeeded',
    'Error',
    null,
    1,
  ]);
});

test('a step that has thrown may be tried again in the same pass', async () => {
  const { run } = await runOnce((run) => run.step('a', fail).catch(() => run.step('a', () => 2)));
  expect(run).toMatchObject({ attempts: 1, result: 2 });
});

test('each completion has steps of its own', async () => {
  const keys = [];
  const { run } = await runOnce(
    async (run) => {
      await run.step('a', ({ idempotencyKey }) => keys.push(idempotencyKey));
      await run.sleep('b', '1m');
    },
    { completions: 3, parallelism: 2 },
  );
  expect(run).toMatchObject({ state: 'succeeded', attempts: 6 });
  expect(keys.sort()).toEqual([0, 1, 2].map((index) => `${run.id}/${index}/a`));
});

const twice = (call) => async (run) => [await call(run), await call(run).catch(() => 'caught')];

test.each([
  ['a name used twice', twice((run) => run.step('a', Date)), /run\.step\("a"\).* used twice/],
  ['a message awaited twice', twice((run) => run.receive('a', { timeout: 0 })), /twice.*{ as }/],
  [
    'a name of another kind',
    (run) => (run.attempt === 1 ? run.sleep('a', 1) : run.step('a', Date)),
    /belongs to a run\.sleep/,
  ],
  ['a wait in a step', (run) => run.step('a', () => run.sleep('b', 1)), /inside the step "a"/],
  ['a large result', (run) => run.step('a', () => 'x'.repeat(65_536)), /result: .* 64 KiB/],
  ['a result that is no JSON', (run) => run.step('a', () => new Map()), /must be JSON.*a Map/],
  ['no name', (run) => run.step('', Date), /name: expected/],
  ['no function', (run) => run.step('a', Promise.resolve()), /expected a function/],
  ['no unit', (run) => run.sleep('a', '60'), /run\.sleep\("a"\): /],
  ['a misspelt option', (run) => run.receive('a', { timeOut: 1 }), /timeOut/],
  ['a bad child', (run) => run.children('a', [{ job: 'x', delay: 'soon' }]), /\[0\]\.delay/],
  ['too many children', (run) => run.children('a', Array(10_001)), /at most 10000 children/],
])('%s fails the run at once, and says why', async (_, handler, error) => {
  const { run } = await runOnce(handler);
  expect(run).toMatchObject({ state: 'failed', reason: 'FailurePolicy' });
  expect(run.attemptHistory.at(-1).error).toMatch(error);
});

test('the step past the limit is not called', async () => {
  const work = vi.fn();
  const { run } = await runOnce(async (run) => {
    await Promise.all(Array.from({ length: 1000 }, (_, n) => run.step(`s${n}`, work)));
    await run.step('last', work);
  });
  expect(run.attemptHistory).toMatchObject([{ error: expect.stringContaining('most 1000 steps') }]);
  expect(work).toHaveBeenCalledTimes(1000);
});

describe('the fence', () => {
  test('only the holder of the lease stores a result', async () => {
    const world = await createWorld({ startAt: '2027-01-01' });
    const { home } = await world.open((options) => Store.open(options));
    const { id } = await world.ledger.enqueue('work', null, { backoff: { seconds: 0 } });
    const worker = {
      id: 'w',
      leaseMs: 60_000,
      queues: [],
      jobs: new Map([['work', {}]]),
      allowed: [],
    };
    const turn = async (reports) => {
      const input = { queue: 'default', token: home.newRunId(), slots: 1, reports };
      const [{ task, token }] = (await finishAndFetch(home, worker, input)).grants;
      return { task, token };
    };
    const old = await turn([]);
    const holder = await turn([{ ...old, cause: 'WorkerLost' }]);
    const write = (lease, result) => ({ ...lease, id: '0:a', kind: 'step', ms: 0, result });
    expect(
      await storeSteps(home, [write(old, '1'), write(holder, '2'), write(holder, '3')]),
    ).toMatchObject([{ refusal: 'lost' }, { result: '2' }, { result: '2' }]);
    expect(await world.ledger.runs.steps(id)).toMatchObject([{ result: 2 }]);
  });

  test('a step that returns after a cancel is not called by a retry, nor by the retry of that', async () => {
    const world = await createWorld();
    const [entered, release] = [gate(), gate()];
    const charge = vi.fn(() => (entered.open(), release.opened.then(() => 'paid')));
    await world.startWorker({ handlers: { work: (run) => run.step('charge', charge) } });
    const { id } = await world.ledger.enqueue('work');
    await entered.opened;
    await world.ledger.runs.cancel(id);
    const unstarted = await world.ledger.runs.retry(id);
    await world.ledger.runs.cancel(unstarted.id);
    const retry = await world.ledger.runs.retry(unstarted.id);
    release.open();
    expect(await world.ledger.runs.result(retry.id)).toBe('paid');
    expect(charge).toHaveBeenCalledTimes(1);
  });
});
