import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { DAY } from '#core';
import { defineJob, NonRetryableError } from '#engine';
import { relayAll, Store } from '#redis';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

/** `parent` makes a child for each entry of its payload. A child's payload says how it ends. */
const handlers = {
  parent: (run) =>
    run.children(
      'all',
      run.payload.children.map((child) => ({ job: 'child', ...child })),
      run.payload.options,
    ),
  async child(run) {
    if (run.payload === 'fail') throw new NonRetryableError('no luck');
    if (run.payload === 'wait') await run.receive('go');
    return run.payload;
  },
};

async function staged() {
  const made = await createStaged(undefined, { handlers });
  const start = async (children, options, runOptions) => {
    const { id } = await made.ledger.enqueue('parent', { children, options }, runOptions);
    await made.clock.advance(0);
    return id;
  };
  const statesUnder = async (parent) =>
    (await made.ledger.runs.list({ parent })).map(({ state }) => state).sort();
  const resultOf = async (id) =>
    (await made.clock.advance(0), await made.ledger.runs.get(id)).result;
  return { ...made, start, statesUnder, resultOf };
}

const of = (...payloads) => payloads.map((payload) => ({ payload }));

test('a parent gets every outcome in order, whether a child succeeds, fails or is cancelled', async () => {
  const { ledger, start, reasonOf, resultOf } = await staged();
  const id = await start(of('wait', 'fail', 'fine'));
  expect(await reasonOf(id)).toBe('WaitingForChildren');
  expect(await ledger.runs.steps(id)).toMatchObject([
    { children: { count: 3, unfinished: 1, failed: 1 } },
  ]);
  const [waiting] = await ledger.runs.list({ parent: id, state: 'waiting' });
  expect(waiting.parent).toBe(id);
  await ledger.runs.cancel(waiting.id);
  expect(await resultOf(id)).toEqual(
    [
      { id: waiting.id, state: 'cancelled', reason: 'Cancelled' },
      { state: 'failed', reason: 'FailurePolicy', error: expect.stringContaining('no luck') },
      { state: 'succeeded', result: 'fine' },
    ].map((own) => ({ id: expect.any(String), reason: null, result: null, error: null, ...own })),
  );
});

test('no children is no wait', async () => {
  const { ledger, start } = await staged();
  expect(await ledger.runs.get(await start([]))).toMatchObject({ result: [], attempts: 1 });
});

test('outcomes do not depend on history', async () => {
  const { start, resultOf, statesUnder } = await staged();
  const numbers = Array.from({ length: 300 }, (_, n) => n);
  const id = await start(numbers.map((payload) => ({ payload, successfulJobsHistoryLimit: 0 })));
  expect((await resultOf(id)).map(({ result }) => result)).toEqual(numbers);
  expect(await statesUnder(id)).toEqual([]);
});

test('a child that ends before its parent has suspended is not missed', async () => {
  const twice = defineJob('twice', { result: z.number().transform((n) => 2 * n) });
  const slowParent = async (run) => {
    const [[child]] = await Promise.all([
      run.children('all', [{ job: twice, payload: 4 }]),
      run.step('slow', () => clock.sleep('1m')),
    ]);
    return child.result;
  };
  const { ledger, clock } = await createStaged(undefined, {
    handlers: { slowParent, twice: (run) => run.payload },
  });
  const { id } = await ledger.enqueue('slowParent');
  await clock.advance('1m');
  expect(await ledger.runs.get(id)).toMatchObject({ result: 8 });
});

test('with failFast the first failure cancels the rest', async () => {
  const { start, resultOf } = await staged();
  const outcomes = await resultOf(await start(of('wait', 'fail', 'wait'), { failFast: true }));
  expect(outcomes.map(({ state }) => state)).toEqual(['cancelled', 'failed', 'cancelled']);
});

test('a cancelled parent cancels its children and theirs, before the call returns', async () => {
  const { ledger, start } = await staged();
  const id = await start([{ job: 'parent', payload: { children: of('wait') } }, ...of('wait')]);
  await ledger.runs.cancel(id);
  expect((await ledger.runs.list()).map(({ state }) => state)).toEqual(Array(4).fill('cancelled'));
});

test('a parent that is replaced cancels its children', async () => {
  const { ledger, clock, statesUnder } = await staged();
  const payload = { children: of('wait') };
  await ledger.schedules.apply({
    s: { cron: '@hourly', job: 'parent', payload, concurrencyPolicy: 'Replace' },
  });
  await clock.advance('2h');
  const [replaced] = await ledger.runs.list({ schedule: 's', state: 'cancelled' });
  expect(await statesUnder(replaced.id)).toEqual(['cancelled']);
});

test('the retry of a parent that has failed makes only the children that were cancelled with it', async () => {
  const { ledger, clock, start, statesUnder, resultOf } = await staged();
  const id = await start(of('fine', 'wait', 'fail'), {}, { activeDeadlineSeconds: 60 });
  await clock.advance('1m');
  expect(await statesUnder(id)).toEqual(['cancelled', 'failed', 'succeeded']);
  const retry = await ledger.runs.retry(id);
  await clock.advance(0);
  const again = await ledger.runs.list({ parent: retry.id });
  expect(again).toMatchObject([{ payload: 'wait' }]);
  await ledger.runs.send(again[0].id, 'go');
  expect((await resultOf(retry.id)).map(({ result }) => result)).toEqual(['fine', 'wait', null]);
});

describe('a child with a key', () => {
  test("is the run that holds the key, which its parent's end leaves alone", async () => {
    const { ledger, start, resultOf } = await staged();
    const done = await ledger.enqueue('child', 'done', { key: 'done' });
    const open = await ledger.enqueue('child', 'wait', { key: 'open' });
    const children = ['done', 'open', 'new', 'new'].map((key) => ({ payload: key, key }));
    const [first, second] = [await start(children), await start(children)];
    await ledger.runs.cancel(first);
    await ledger.runs.send(open.id, 'go');
    const outcomes = await resultOf(second);
    expect(outcomes.map(({ result }) => result)).toEqual(['done', 'wait', 'new', 'new']);
    expect(outcomes.map(({ id }) => id)).toEqual([
      done.id,
      open.id,
      outcomes[3].id,
      outcomes[2].id,
    ]);
  });

  test('that is debounced is waited for in its replacement', async () => {
    const { ledger, clock, start, resultOf } = await staged();
    const debounce = { key: 'k', delay: '1m' };
    const id = await start([{ payload: 'first', debounce }]);
    await ledger.enqueue('child', 'second', { debounce });
    await clock.advance('1m');
    expect(await resultOf(id)).toMatchObject([{ result: 'second' }]);
  });
});

test('ten parents do not deadlock a worker with one slot, and leave no keys', async () => {
  const world = await createWorld({ startAt: '2027-01-01' });
  await world.startWorker({ handlers, concurrency: 1 });
  const parents = await world.ledger.enqueueMany(
    Array(10).fill({ job: 'parent', payload: { children: of(1, 2) } }),
  );
  for (const { id } of parents)
    await world.ledger.runs.send(id, 'unread', 1, { key: 'k' }).catch(() => {});
  for (const { id } of parents) expect(await world.ledger.runs.result(id)).toHaveLength(2);
  const left = async () =>
    (await world.storedKeys()).filter(
      (key) => /run_|relay|parents/.test(key) && !/^receipt/.test(key),
    );
  expect(await left()).toContain(`steps:${parents[0].id}`);
  world.travel(100 * DAY);
  await expect.poll(left).toEqual([]);
});

test('a parent does not wait for ever on a child that has been lost', async () => {
  const world = await createWorld({ startAt: '2027-01-01' });
  await world.startWorker({ handlers });
  const { id } = await world.ledger.enqueue('parent', { children: [{ delay: '10d' }] });
  await world.reaches(id, { reason: 'WaitingForChildren' });
  await expect.poll(() => world.ledger.runs.list({ parent: id })).toHaveLength(1);
  const [child] = await world.ledger.runs.list({ parent: id });
  await world.raw.hdel(`${world.keys.base}runs`, child.id);
  world.travel(61_000);
  expect(await world.ledger.runs.result(id)).toMatchObject([
    { state: 'failed', reason: 'Damaged' },
  ]);
});

describe('with several partitions', () => {
  const groups = Array.from({ length: 12 }, (_, n) => `g${n}`);

  test("children go to their groups' partitions, and keys still make one run", async () => {
    const world = await createWorld({ partitions: 4 });
    await world.startWorker({ handlers });
    const held = await world.ledger.enqueue('child', 'held', { key: 'g0', group: 'other' });
    const children = groups.flatMap((group) => [
      { payload: group, group },
      { payload: group, group, key: group },
    ]);
    const { id } = await world.ledger.enqueue('parent', { children });
    const outcomes = await world.ledger.runs.result(id);
    expect(outcomes.map(({ result }) => result)).toEqual(
      children.map(({ payload }) => payload).with(1, 'held'),
    );
    expect(outcomes[1].id).toBe(held.id);
    expect(new Set(outcomes.map(({ id }) => id.slice(4, 6))).size).toBe(4);
    expect(await world.ledger.runs.list({ parent: id })).toHaveLength(23);
  });

  test('a delivery that is repeated after its runs have left history makes none again', async () => {
    const world = await createWorld({ partitions: 4 });
    const store = await world.open((options) => Store.open(options));
    const runs = [{ id: 'run_01aa', job: 'work', queue: 'default', work: '{"job":"work"}' }];
    const delivery = { from: 0, entries: [`7 ${JSON.stringify({ runs })}`] };
    await store.partitions[1].call('deliver', delivery);
    await world.raw.hdel(`${store.partitions[1].keys.base}runs`, 'run_01aa');
    await store.partitions[1].call('deliver', delivery);
    await relayAll(store);
    expect(await world.ledger.runs.get('run_01aa')).toBeNull();
  });

  test('a cancelled parent cancels them all', async () => {
    const world = await createWorld({ partitions: 4 });
    await world.startWorker({ handlers: { parent: handlers.parent } });
    const children = groups.map((group, n) => ({ group, key: n % 2 ? group : undefined }));
    const { id } = await world.ledger.enqueue('parent', { children });
    await world.reaches(id, { reason: 'WaitingForChildren' });
    await world.ledger.runs.cancel(id);
    await expect
      .poll(() => world.ledger.runs.list({ parent: id, state: 'cancelled' }))
      .toHaveLength(12);
  });
});
