// With several partitions a run lives in its group's, and its key may have its home in another.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DAY, HOUR, MINUTE } from '#core';
import { openLedger } from '#engine';
import { expirePointers, keysOf, Store } from '#redis';
import { gate, untilAborted } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';
import { Ledger } from '../src/ledger.js';

const PARTITIONS = 4;
const range = (length) => Array.from({ length }, (_, index) => index);

async function partitioned(format = 2) {
  const world = await createWorld({ startAt: '2027-01-04' });
  const prefix = `${world.prefix}-${PARTITIONS}`;
  for (const index of range(PARTITIONS)) {
    const record = { version: format, partitions: PARTITIONS, createdAt: 1 };
    await world.raw.hset(keysOf(prefix, index).format, record);
  }
  const openStore = () => world.open((options) => Store.open({ ...options, prefix }));
  const open = () => world.open((options) => openLedger({ ...options, prefix }));
  const [store, ledger] = [await openStore(), await open()];

  // Keys whose home is partition 0, and a group for each partition.
  const keys = range(400)
    .map((n) => `k${n}`)
    .filter((key) => store.partitionOfKey('work', key) === store.home);
  const names = range(100).map((n) => `g${n}`);
  const [atHome, a, b, c] = store.partitions.map((partition) =>
    names.find((name) => store.partitionOfGroup(name) === partition),
  );
  return {
    ...world,
    store,
    ledger,
    open,
    openStore,
    keys,
    groups: { atHome, a, b, c, none: undefined },
    partitionOf: ({ id }) => store.partitionOfRun(id).index,
    runs: () => ledger.runs.list({ limit: 10_000 }),
    sweep: () => Promise.all(store.partitions.map((home) => expirePointers(store, home))),
    pointers: () => world.raw.keys(`${prefix}:*}:key-pointers*`),
  };
}

/** A ledger whose script calls pass through `around(number, send)`, counted from 0. */
async function intercepted({ openStore }) {
  const store = await openStore();
  const hooked = { store, ledger: new Ledger(store), calls: 0, around: (_, send) => send() };
  for (const partition of store.partitions) {
    const call = partition.call.bind(partition);
    partition.call = (...input) => hooked.around(hooked.calls++, () => call(...input));
  }
  return hooked;
}

/** Starts `action`, and resolves once it has made so many calls, or ended, to what lets it go on. */
async function stalled(hooked, calls, action) {
  const [reached, resumed] = [gate(), gate()];
  hooked.calls = 0;
  hooked.around = (number, send) =>
    number < calls ? send() : (reached.open(), resumed.opened.then(send));
  const done = action(hooked);
  await Promise.race([reached.opened, done]);
  return () => (resumed.open(), done);
}

describe.each([
  ['a key', (key) => ({ key })],
  ['a debounce key', (key) => ({ debounce: { key, delay: '1h' } })],
])('%s', (_, keyed) => {
  const enqueue = (ledger, key, group) => ledger.enqueue('work', null, { ...keyed(key), group });

  /** Leaves a pointer to the group's partition, for a key that is free. */
  async function useUp({ ledger, travel }, keys, group) {
    for (const key of keys) await ledger.runs.cancel((await enqueue(ledger, key, group)).id);
    travel(2 * DAY);
  }

  async function expectOneRunEach({ ledger }, answers) {
    for (const own of answers) {
      expect(own.map(({ id }) => id)).toEqual(own.map(() => own[0].id));
      expect(own.filter(({ created }) => created).length).toBeLessThan(2);
    }
    const open = (await ledger.runs.list({ limit: 10_000 })).filter((run) => !run.finishedAt);
    expect(open.map(({ id }) => id).sort()).toEqual(answers.map(([{ id }]) => id).sort());
  }

  test("makes one run, in the first group's partition, and is free for any group afterwards", async () => {
    const world = await partitioned();
    const { ledger, keys, groups, partitionOf } = world;
    const { none, atHome, a, b } = groups;
    const partitions = [];
    for (const first of [a, b, none, a, atHome, b, b]) {
      const { id, created } = await enqueue(ledger, keys[0], first);
      expect(created).toBe(true);
      partitions.push(partitionOf({ id }));
      for (const group of Object.values(groups))
        expect(await enqueue(ledger, keys[0], group)).toEqual({ id, created: false });
      await ledger.runs.cancel(id);
      world.travel(2 * DAY);
    }
    expect(partitions).toEqual([1, 2, 0, 1, 0, 2, 2]);
    expect(await world.runs()).toHaveLength(7);
  });

  test('makes one run when callers race with whole batches', async () => {
    const world = await partitioned();
    const groups = Object.values(world.groups);
    const ledgers = await Promise.all(groups.map(() => world.open()));
    const keys = range(60).map((n) => `k${n}`);
    const answers = await Promise.all(
      ledgers.map((ledger, caller) =>
        ledger.enqueueMany(
          keys.map((key, n) => ({ job: 'work', ...keyed(key), group: groups[(caller + n) % 5] })),
        ),
      ),
    );
    expect(answers.flat().filter(({ created }) => created)).toHaveLength(60);
    await expectOneRunEach(
      world,
      keys.map((_, n) => answers.map((own) => own[n])),
    );
  });

  // Taking a key over from another partition is five calls.
  test.each([
    ['a', 'b'],
    ['a', 'c'],
    ['c', 'a'],
    ['a', 'a'],
    ['a', 'none'],
    ['none', 'c'],
  ])('makes one run wherever callers in %s and %s stall', async (...names) => {
    const world = await partitioned();
    const callers = [await intercepted(world), await intercepted(world)];
    const places = range(4).flatMap((first) => range(5).map((second) => [first + 1, second + 1]));
    const keys = world.keys.slice(0, places.length);
    await useUp(world, keys, world.groups.c);
    const answers = [];
    for (const [index, key] of keys.entries()) {
      const resumes = [];
      for (const turn of [0, 1]) {
        const action = ({ ledger }) => enqueue(ledger, key, world.groups[names[turn]]);
        resumes.push(await stalled(callers[turn], places[index][turn], action));
      }
      answers.push([await resumes[0](), await resumes[1]()]);
    }
    await expectOneRunEach(world, answers);
  });

  test('is neither stuck nor doubled when a caller is cut off after any step', async () => {
    const world = await partitioned();
    const { a, b, c, none } = world.groups;
    const doomed = await intercepted(world);
    const cases = range(5).flatMap((last) => [a, b, none].map((next) => ({ last, next })));
    await useUp(world, world.keys.slice(0, cases.length), c);
    const answers = [];
    for (const [index, { last, next }] of cases.entries()) {
      const key = world.keys[index];
      doomed.calls = 0;
      doomed.around = (number, send) =>
        send().then((reply) => (number < last ? reply : Promise.reject(new Error('cut off'))));
      await expect(enqueue(doomed.ledger, key, a)).rejects.toThrow('cut off');
      const again = await enqueue(world.ledger, key, next);
      expect(again.created).toBe(last < 4);
      answers.push([again, await enqueue(world.ledger, key, a)]);
    }
    await expectOneRunEach(world, answers);
  });

  test('keeps its pointer while its run is open, and no longer', async () => {
    const { ledger, keys, groups, travel, sweep, pointers } = await partitioned();
    const { id } = await enqueue(ledger, keys[0], groups.a);
    travel(2 * DAY);
    await sweep();
    expect(await enqueue(ledger, keys[0], groups.none)).toEqual({ id, created: false });
    await ledger.runs.cancel(id);
    travel(HOUR);
    await sweep();
    expect(await pointers()).toEqual([]);
  });

  test('makes one run when its pointer is swept around a caller who stalls', async () => {
    const world = await partitioned();
    const [caller, sweeper] = [await intercepted(world), await intercepted(world)];
    const places = range(3).flatMap((first) => range(3).map((second) => [first, second + 1]));
    const answers = [];
    for (const [index, [calls, sweeps]] of places.entries()) {
      const key = world.keys[index];
      await useUp(world, [key], world.groups.a);
      const add = await stalled(caller, calls, ({ ledger }) =>
        enqueue(ledger, key, world.groups.a),
      );
      world.travel(2 * DAY);
      const sweep = await stalled(sweeper, sweeps, ({ store }) =>
        expirePointers(store, store.home),
      );
      const first = await add();
      await sweep();
      answers.push([first, await enqueue(world.ledger, key, world.groups.none)]);
    }
    await expectOneRunEach(world, answers);
  });

  test('takes one call without a group, and stays at its home in format 1', async () => {
    for (const [format, name] of [
      [2, 'none'],
      [1, 'a'],
    ]) {
      const world = await partitioned(format);
      const hooked = await intercepted(world);
      const run = await enqueue(hooked.ledger, world.keys[0], world.groups[name]);
      expect([hooked.calls, world.partitionOf(run), await world.pointers()]).toEqual([1, 0, []]);
    }
  });
});

test('a worker deletes the pointer of a key whose keyTtl is over', async () => {
  const { ledger, keys, groups, travel, pointers } = await partitioned();
  await ledger.enqueue('work', null, { key: keys[0], keyTtl: '1h', group: groups.a, delay: '1d' });
  expect(await pointers()).toHaveLength(2);
  travel(HOUR + MINUTE);
  await ledger.startWorker({ handlers: { work: () => {} } });
  await expect.poll(pointers).toEqual([]);
});

test('a repair lists a pointer for its check again, and drops one that cannot be read', async () => {
  const { ledger, store, raw, keys, groups, travel, sweep, pointers } = await partitioned();
  for (const key of keys.slice(0, 2))
    await ledger.enqueue('work', null, { key, keyTtl: '1h', group: groups.a });
  const hash = `${store.home.keys.base}key-pointers`;
  await raw.del(`${hash}:checks`);
  await raw.hset(hash, `key:4:work:${keys[0]}`, 'garbage');
  await ledger.doctor({ repair: true });
  expect([await raw.hlen(hash), await raw.zcard(`${hash}:checks`)]).toEqual([1, 1]);
  travel(2 * HOUR);
  await sweep();
  expect(await pointers()).toEqual([]);
});

test('of the items with one key the first counts, and of those with one debounce key the last', async () => {
  const { ledger, keys, groups, partitionOf, runs } = await partitioned();
  const debounce = { key: keys[0], delay: '1h' };
  const answers = await ledger.enqueueMany(
    [{ key: keys[0] }, { debounce }].flatMap((options) =>
      ['a', 'none', 'b'].map((name) => ({
        job: 'work',
        payload: name,
        group: groups[name],
        ...options,
      })),
    ),
  );
  expect(answers.map(({ created }) => created)).toEqual([true, false, false, true, false, false]);
  expect(answers.map(partitionOf)).toEqual([1, 1, 1, 2, 2, 2]);
  expect((await runs()).map(({ payload }) => payload).sort()).toEqual(['a', 'b']);
});

test("a group's items are written in one step, keyed or not", async () => {
  const world = await partitioned();
  const { keys, groups, runs } = world;
  const items = [undefined, keys[0], undefined].map((key) => ({
    job: 'work',
    key,
    group: groups.a,
  }));
  const resume = await stalled(await intercepted(world), 2, ({ ledger }) =>
    ledger.enqueueMany(items),
  );
  expect(await runs()).toEqual([]);
  await resume();
  expect(await runs()).toHaveLength(3);
});

test('an ordered group keeps the order of its calls, keyed or not, awaited or not', async () => {
  const { ledger, open, keys, groups, startWorker, calls } = await partitioned();
  await ledger.queues.limits('default', { perGroup: { ordered: true } });
  const options = (n) => ({ group: groups.a, key: n % 2 ? undefined : keys[n] });
  const caller = await open();
  await caller.enqueueMany(range(4).map((n) => ({ job: 'work', payload: n, ...options(n) })));
  // However slow this machine is, no call is given up on.
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const pending = [];
  for (const n of [4, 5, 6, 7, 8]) {
    pending.push(caller.enqueue('work', n, options(n)));
    await nextTurn();
  }
  await Promise.all([caller.close(), ...pending]);
  vi.useRealTimers();
  await startWorker({ on: ledger });
  await expect.poll(() => calls.map(({ payload }) => payload)).toEqual(range(9));
});

test('a debounced run takes on its new group, and a follow-up in another waits for it', async () => {
  const { ledger, keys, groups, startWorker, calls, partitionOf } = await partitioned();
  const enqueue = (name, delay = 0) =>
    ledger.enqueue('work', name, { debounce: { key: keys[0], delay }, group: groups[name] });
  const reasonOf = async ({ id }) => (await ledger.runs.get(id)).reason;
  const cleanedUp = gate();
  onTestFinished(cleanedUp.open);
  await startWorker({ on: ledger, then: (run) => untilAborted(run).then(() => cleanedUp.opened) });

  await ledger.groups.pause('default', groups.b);
  const first = await enqueue('a', '1h');
  expect(await enqueue('b')).toEqual({ id: first.id, created: false });
  expect(await reasonOf(first)).toBe('GroupPaused');
  await ledger.groups.resume('default', groups.b);
  await expect.poll(() => calls).toMatchObject([{ payload: 'b', group: groups.b }]);

  await ledger.runs.cancel(first.id);
  const second = await enqueue('c');
  expect([second.created, partitionOf(second)]).toEqual([true, 1]);
  await expect.poll(() => reasonOf(second)).toBe('AlreadyActive');
  cleanedUp.open();
  await expect.poll(() => calls.map(({ payload }) => payload)).toEqual(['b', 'c']);
});

test('byKey finds the run in whichever partition owns the key, and nothing once it is free', async () => {
  const { ledger, keys, groups, travel } = await partitioned();
  for (const group of [groups.a, groups.none, groups.b]) {
    const { id } = await ledger.enqueue('work', null, { key: keys[0], keyTtl: '1h', group });
    expect(await ledger.runs.byKey('work', keys[0])).toMatchObject({ id });
    travel(HOUR);
    expect(await ledger.runs.byKey('work', keys[0])).toBeNull();
  }
});

test('a retry stays in its group, and the key with the first run', async () => {
  const { ledger, keys, groups, partitionOf } = await partitioned();
  const { id } = await ledger.enqueue('work', null, { key: keys[0], group: groups.a });
  await ledger.runs.cancel(id);
  const retry = await ledger.runs.retry(id);
  expect([partitionOf(retry), (await ledger.runs.get(retry.id)).group]).toEqual([1, groups.a]);
  expect(await ledger.enqueue('work', null, { key: keys[0] })).toEqual({ id, created: false });
});
