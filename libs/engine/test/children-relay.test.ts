// Parents and children with no worker, so that each test decides when the relay delivers, and what it meets.
import { describe, expect, test } from 'vitest';
import { MINUTE } from '#core';
import { deliverAll } from '#engine';
import { finishAndFetch, planChildren, readOutcomes, Store, storeSteps, sweep } from '#redis';
import { createWorld } from '../../../test/support/world.js';
import { toRequests } from '../src/runs/enqueue.js';

const STEP = '0:all';
const WORKER = {
  id: 'w',
  leaseMs: MINUTE,
  queues: ['default'],
  jobs: new Map([['parent', {}]]),
  allowed: [],
};

async function setUp(partitions) {
  const world = await createWorld({ partitions, startAt: '2027-01-01' });
  const store = await world.open((options) => Store.open(options));

  /** Takes a run of `parent` as far as its wait. Its children stay in the outboxes. */
  async function suspend(id, children, failFast = false) {
    const [partition, of] = [store.partitionOfRun(id), { parent: id, step: STEP }];
    const turn = (reports, slots) =>
      finishAndFetch(partition, WORKER, { queue: 'default', token: id, reports, slots });
    const [{ task, token }] = (await turn([], 1)).grants;
    const given = children.map((child) => ({ job: 'child', queue: 'children', ...child }));
    const ended = await readOutcomes(store, of, children.length);
    const plan = planChildren(store, of, await toRequests(given), { failFast, ended });
    await storeSteps(partition, [{ task, token, id: STEP, kind: 'children', children: plan }]);
    await turn([{ task, token, cause: 'Suspended', waitsFor: [STEP] }], 0);
    return { id, partition, outbox: (name) => `${partition.keys.base}relay:${name}` };
  }

  return {
    ...world,
    store,
    suspend,
    start: async (children, options, failFast) =>
      suspend((await world.ledger.enqueue('parent', null, options)).id, children, failFast),
    deliver: () => deliverAll(store),
    childrenOf: (parent) => world.ledger.runs.list({ parent }),
    countsOf: async (id) => (await world.ledger.runs.steps(id))[0].children,
  };
}

test('a repeated delivery makes no child again once its key has come free', async () => {
  const { ledger, raw, start, deliver, childrenOf, travel } = await setUp(4);
  const { id, partition, outbox } = await start([
    { key: 'k', keyTtl: '1s', group: 'g' },
    { debounce: { key: 'd', delay: '1h' } },
  ]);
  const [entry, number] = await raw.zrange(outbox('keyed'), 0, 0, 'WITHSCORES');
  await deliver();
  await ledger.runs.cancelAll({ parent: id });
  travel(MINUTE);
  await raw.zadd(outbox('keyed'), number, entry);
  await raw.zadd(`${partition.keys.base}relay`, 0, 'keyed');
  await deliver();
  expect(await raw.exists(outbox('keyed'))).toBe(0);
  expect(await childrenOf(id)).toHaveLength(2);
});

describe.each([
  { outbox: 'keyed', partitions: 3, child: (key) => ({ key }) },
  { outbox: '0', partitions: 1, child: (key) => ({ key }) },
  { outbox: '0', partitions: 1, child: () => ({}) },
])('in the outbox $outbox of $partitions', ({ outbox: name, partitions, child }) => {
  test.each(['{"runs":[{', '{"runs":[{}]}', '{"runs":[{"queue":"q","work":"{}"}]}'])(
    'the damaged entry %s costs its own children, and no parent waits for ever',
    async (damaged) => {
      const { ledger, raw, store, start, deliver, childrenOf, countsOf, travel } =
        await setUp(partitions);
      const unlucky = await start([child('a')], { group: 'g' });
      const [, number] = await raw.zpopmin(unlucky.outbox(name));
      await raw.zadd(unlucky.outbox(name), number, `${number} ${damaged}`);
      const other = await start([child('b')], { group: 'g' });
      await deliver();
      expect(await childrenOf(other.id)).toHaveLength(1);
      expect((await ledger.overview()).damage.count).toBe(1);

      travel(2 * MINUTE);
      await sweep(unlucky.partition);
      await deliver();
      expect(await readOutcomes(store, { parent: unlucky.id, step: STEP }, 1)).toMatchObject([
        { state: 'failed', reason: 'Damaged' },
      ]);
      expect(await raw.exists(`${unlucky.partition.keys.base}parked:suspended:${unlucky.id}`)).toBe(
        0,
      );
      expect(await countsOf(other.id)).toMatchObject({ unfinished: 1, failed: 0 });
    },
  );
});

test('an entry that damage has brought back leaves the runs that it has opened alone', async () => {
  const { ledger, raw, start, deliver, childrenOf } = await setUp(1);
  const { id, outbox } = await start([{}]);
  const [entry, number] = await raw.zrange(outbox('0'), 0, 0, 'WITHSCORES');
  await deliver();
  await ledger.runs.cancel(id);
  await raw.zadd(outbox('0'), number, entry);
  await deliver();
  expect(await raw.exists(outbox('0'))).toBe(0);
  expect(await childrenOf(id)).toMatchObject([{ state: 'cancelled' }]);
});

test('a child whose id is only late is not given up', async () => {
  const { start, deliver, countsOf, travel } = await setUp(1);
  const { id, partition } = await start([{ key: 'k' }]);
  travel(2 * MINUTE);
  await sweep(partition);
  await deliver();
  expect(await countsOf(id)).toEqual({ count: 1, unfinished: 1, failed: 0 });
});

test('a parent that has left history before it heard of a child still cancels it', async () => {
  const { ledger, start, deliver, childrenOf, travel } = await setUp(1);
  const options = { activeDeadlineSeconds: 1, failedJobsHistoryLimit: 0 };
  const { id, partition } = await start([{ key: 'k' }], options);
  travel(2000);
  await sweep(partition);
  expect(await ledger.runs.get(id)).toBeNull();
  await deliver();
  expect(await childrenOf(id)).toMatchObject([{ state: 'cancelled' }]);
});

test('a cancelled child that reports twice counts once', async () => {
  const { ledger, store, start, deliver, childrenOf, countsOf } = await setUp(1);
  await ledger.enqueue('child', null, { key: 'held', queue: 'children' });
  const { id } = await start([{}, { key: 'held' }]);
  await deliver();
  const [child] = await childrenOf(id);
  await ledger.runs.cancel(id);
  const asked = JSON.stringify([['ask-child', child.id, id, `0 ${STEP}`]]);
  await store.home.call('deliver', { from: 1, entries: [`1 ${asked}`] });
  await deliver();
  expect(await countsOf(id)).toMatchObject({ unfinished: 1 });
});

test('a retry that inherits a failure with failFast cancels the children that it makes', async () => {
  const { ledger, store, start, suspend, deliver, childrenOf } = await setUp(1);
  const { id } = await start([{}, {}], {}, true);
  await deliver();
  const cancel = (run) => store.home.call('cancel', { id: run, by: 'test' });
  await cancel((await childrenOf(id))[0].id);
  await store.home.call('relay', {});
  await cancel(id);
  await deliver();
  const retry = await suspend((await ledger.runs.retry(id)).id, [{}, {}], true);
  await deliver();
  expect(await childrenOf(retry.id)).toMatchObject([{ state: 'cancelled' }]);
});

test('a wait for children whose step has just been lost is not stored', async () => {
  const { ledger, store } = await setUp(1);
  const { id } = await ledger.enqueue('parent');
  const turn = { queue: 'default', token: 't', reports: [], slots: 1 };
  const [{ task, token }] = (await finishAndFetch(store.home, WORKER, turn)).grants;
  await storeSteps(store.home, [{ task, token, id: STEP, kind: 'children' }]);
  expect(await ledger.runs.steps(id)).toEqual([]);
});
