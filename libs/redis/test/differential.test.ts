// Our Lua does some of BullMQ's steps itself. This holds it to what the installed BullMQ does.
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOUR } from '#core';
import { startScratchRedis } from '#redis';
import { createTwins, JOBS_KEPT } from './twins.js';

const SCORES_A_MILLISECOND = 4096;

/**
 * Every way in which we differ on purpose. Each checks what we do instead, and then makes the two
 * sides alike. Two more are in how twins.ts calls BullMQ: we take no lock, as the ledger has its
 * lease, and a failure stores no stack, as the run has the error.
 */
const DIFFERENCES = {
  'a job has a mark among its options, and none that the ledger decides'(ours, theirs) {
    for (const [id, job] of Object.entries(theirs.keys)) {
      if (!job.opts) continue;
      const { priority, delay } = JSON.parse(job.opts);
      job.opts = JSON.stringify({ cronledger: true, priority, delay });
      expect(ours.keys[id]?.opts, id).toBe(job.opts);
    }
  },

  'jobs delayed to one millisecond are in the same order, but may be numbered otherwise'(...sides) {
    for (const { keys } of sides)
      for (const entry of keys.delayed ?? [])
        entry[1] = Math.floor(entry[1] / SCORES_A_MILLISECOND);
  },

  "the marker for a delayed job has its time, without the job's number as a fraction"(
    _,
    { markers },
  ) {
    if (markers[1]) markers[1] = Math.floor(markers[1]);
  },

  'a job with a priority wakes a worker when it is handed back, like any other'(_, theirs, steps) {
    const handedBack = steps.some(({ kind }) => kind === 'handBack');
    if (handedBack && steps.length === 1 && hasRoom(theirs)) theirs.markers[0] = 0;
  },

  'a batch sets its markers once, by how it leaves the queue'(ours, theirs, steps) {
    if (steps.length === 1) return;
    if (0 in theirs.markers && hasRoom(theirs)) expect(ours.markers[0]).toBe(0);
    if (!hasRoom(theirs) && theirs.fetched.length === 0) expect(ours.markers[0]).toBeUndefined();
    expect(ours.markers[1]).toBe(1 in theirs.markers ? theirs.keys.delayed?.[0][1] : undefined);
    theirs.markers = ours.markers;
  },

  'a batch says `drained` once, at its end'(_, theirs, steps) {
    if (steps.length === 1) return;
    const { wait, prioritized, active } = theirs.keys;
    const finished = steps.some(({ kind }) => kind === 'complete' || kind === 'fail');
    theirs.events = theirs.events.filter((event) => event !== 'event drained');
    if (finished && !wait && !prioritized && !active) theirs.events.push('event drained');
  },
};

function hasRoom({ keys: { meta = {}, active = [] } }) {
  return !meta.paused && active.length < (meta.concurrency ?? Infinity);
}

const add = (id, options) => ({ kind: 'add', id, ...options });
const fetch = (count) => ({ kind: 'fetch', count });
const delay = (id, ms) => ({ kind: 'delay', id, delay: ms });
const promote = (id, atFront) => ({ kind: 'promote', id, atFront });
const [handBack, complete, fail, remove] = ['handBack', 'complete', 'fail', 'remove'].map(
  (kind) => (id) => ({ kind, id }),
);
const numbered = (count, prefix = 'j') => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

let server;
beforeAll(async () => void (server = await startScratchRedis()));
afterAll(() => server?.stop());

async function twinQueues() {
  const twins = createTwins(server.redis);
  await twins.raw.flushall();
  /** Takes the steps in one call, and resolves to our side once it has proved the same. */
  const together = async (given) => {
    const { steps, ours, theirs } = await twins.take(given);
    for (const allowFor of Object.values(DIFFERENCES)) allowFor(ours, theirs, steps);
    expect(ours, JSON.stringify(steps.slice(0, 20))).toEqual(theirs);
    return ours;
  };
  const oneByOne = async (steps) => {
    const sides = [];
    for (const step of steps) sides.push(await together([step]));
    return { ...sides.at(-1), fetched: sides.flatMap(({ fetched }) => fetched) };
  };
  return { ...twins, together, oneByOne };
}

describe.each([
  ['one step a call', 'oneByOne'],
  ['in batches', 'together'],
])('%s', (_, mode) => {
  const start = async () => {
    const twins = await twinQueues();
    return { ...twins, same: (...steps) => twins[mode](steps) };
  };
  const oneOfEach = [
    add('plain'),
    add('urgent', { priority: 1 }),
    add('later', { delay: 500 }),
    add('both', { priority: 2, delay: 500 }),
  ];

  test('jobs start in order: those with no priority, then by priority', async () => {
    const { same } = await start();
    await same(add('a', { priority: 2_097_151 }), add('b'), add('d', { priority: 1 }));
    const steps = [add('c', { priority: 1 }), add('e'), fetch(1), fetch(3), fetch(5)];
    expect((await same(...steps)).fetched).toEqual(['b', 'e', 'd', 'c', 'a']);
    await same(add('f', { priority: 1 }));
  });

  test('delayed jobs start when they are due, in the order in which they were added', async () => {
    const { same, pass } = await start();
    await same(add('z', { delay: 500 }), ...oneOfEach, add('last', { delay: 501 }));
    await same(add('a', { delay: 500 }), add('first', { delay: 499 }));
    pass(499);
    expect((await same(fetch(9))).fetched).toEqual(['plain', 'first', 'urgent']);
    pass(1);
    expect((await same(fetch(9))).fetched).toEqual(['z', 'later', 'a', 'both']);
  });

  test('jobs do not spill over from a full millisecond into the next', async () => {
    const { same, onBoth, raw } = await start();
    await same(add('a', { delay: 500 }));
    await onBoth(({ keys }) => raw.zincrby(keys.delayed, SCORES_A_MILLISECOND - 2, 'a'));
    await same(...['d', 'c', 'b'].map((id) => add(id, { delay: 500 })));
  });

  test('a delayed job is promoted, to the back or to the front', async () => {
    const { same } = await start();
    await same(...oneOfEach, add('front', { delay: 9 }), add('ranked', { priority: 2, delay: 9 }));
    await same(promote('later'), promote('both'), promote('front', true), promote('ranked', true));
    expect((await same(fetch(3))).fetched).toEqual(['front', 'plain', 'later']);
  });

  test('a job is delayed from any state, and its delay is changed', async () => {
    const { same, pass } = await start();
    await same(add('busy'), fetch(1), ...oneOfEach);
    pass(100);
    await same(delay('busy', 400), delay('later', 400), delay('both', 50));
    await same(delay('plain', 900), delay('urgent', 400), delay('both', 1000));
    pass(400);
    expect((await same(fetch(9))).fetched).toEqual(['busy', 'later', 'urgent']);
  });

  test('an active job is handed back to the front', async () => {
    const { same } = await start();
    await same(add('a'), add('p', { priority: 3 }), fetch(2), add('b'), add('o', { priority: 3 }));
    await same(handBack('a'), handBack('p'));
    expect(await same(fetch(4), handBack('a'), fetch(1))).toMatchObject({
      fetched: ['a', 'b', 'p', 'o', 'a'],
      keys: { a: { ats: '3' } },
    });
  });

  test('jobs complete and fail in any order, and the last drains the queue', async () => {
    const { same, pass } = await start();
    await same(...numbered(4).map((id) => add(id)), ...oneOfEach, fetch(4));
    pass(10);
    await same(complete('j2'), fail('j0'), fail('j3'), complete('j1'));
    await same(fetch(1), complete('plain'));
    expect((await same(fetch(1), fail('urgent'))).events.at(-1)).toBe('event drained');
  });

  test('a job is removed from any state, with its log, and its id can be used again', async () => {
    const { same, onBoth } = await start();
    const started = ['run_00ab', 'daily-1799049600', 'busy'];
    await same(...started.map((id) => add(id)), fetch(3), complete(started[0]), fail(started[1]));
    await same(...oneOfEach);
    const ids = [...started, ...oneOfEach.map(({ id }) => id)];
    for (const id of ids) await onBoth((queue) => queue.addJobLog(id, 'a line'));
    const { keys } = await same(remove('absent'), ...ids.map(remove));
    expect(Object.keys(keys).sort()).toEqual(['id', 'meta', 'pc']);
    await same(add('a', { priority: 1 }), fetch(1));
    await same(remove('a'), add('a'), fetch(1));
  });

  test('a paused queue takes jobs, but starts none and wakes no worker', async () => {
    const { same, onBoth, pass } = await start();
    await same(add('a'), add('b'), fetch(2));
    await onBoth((queue) => queue.pause());
    await same(...oneOfEach, handBack('a'), complete('b'), promote('both'));
    pass(500);
    const paused = await same(fetch(9));
    expect([paused.fetched, paused.markers]).toEqual([[], {}]);
    await onBoth((queue) => queue.resume());
    expect((await same(fetch(9))).fetched).toHaveLength(5);
  });

  test('global concurrency counts the active jobs', async () => {
    const { same, onBoth } = await start();
    await onBoth((queue) => queue.setGlobalConcurrency(2));
    expect((await same(add('a'), add('b'), add('c'), fetch(9))).fetched).toEqual(['a', 'b']);
    expect((await same(add('d'), fetch(1), add('e'))).markers).toEqual({});
    expect((await same(complete('b'), fetch(9), handBack('a'))).fetched).toEqual(['c']);
    await same(fetch(1));
    await onBoth((queue) => queue.setGlobalConcurrency(1));
    expect((await same(fetch(1), fail('c'), fetch(1))).fetched).toEqual([]);
  });

  test('a global rate limit counts starts, in a window that the first of them opens', async () => {
    const { same, onBoth, raw } = await start();
    await onBoth((queue) => queue.setGlobalRateLimit(3, HOUR));
    const first = await same(...numbered(8).map((id) => add(id)), fetch(2));
    expect(first.minutesToLive).toEqual({ limiter: 60 });
    await onBoth(({ keys }) => raw.pexpire(keys.limiter, HOUR / 2));
    expect((await same(complete('j0'), fetch(9), fetch(1))).fetched).toEqual(['j2']);
    await onBoth((queue) => queue.removeRateLimitKey());
    expect((await same(fetch(1), fetch(9))).fetched).toEqual(['j3', 'j4', 'j5']);
    await onBoth((queue) => queue.removeRateLimitKey());
    await onBoth((queue) => queue.rateLimit(HOUR));
    expect((await same(fetch(1))).fetched).toEqual([]);
  });

  test.each([
    ['completed', complete],
    ['failed', fail],
  ])('the oldest %s jobs are trimmed, with all their keys', async (state, finish) => {
    const { same, together, onBoth, raw } = await start();
    await together([add('a'), add('b'), add('c'), fetch(3)]);
    await onBoth((queue) => {
      const old = numbered(JOBS_KEPT - 1, 'old');
      return raw
        .multi()
        .zadd(queue.toKey(state), ...old.flatMap((id, at) => [at, id]))
        .hset(queue.toKey('old0'), 'name', 'work')
        .rpush(queue.toKey('old0:logs'), 'a line')
        .hset(queue.toKey('old1'), 'name', 'parent')
        .hset(queue.toKey('old1:processed'), 'child', '1')
        .hset(queue.toKey('old2'), 'name', 'work')
        .exec();
    });
    const { keys } = await same(finish('a'), finish('b'), finish('c'));
    expect(keys[state]).toHaveLength(JOBS_KEPT);
    expect(Object.keys(keys).filter((key) => key.startsWith('old'))).toEqual(['old2']);
  });
});

test('a long active list loses jobs from its far end and its middle', async () => {
  const { together } = await twinQueues();
  await together([...numbered(300).map((id) => add(id)), fetch(290)]);
  await together([complete('j289'), handBack('j200'), delay('j150', 5), remove('j295'), fetch(9)]);
});

test('one fetch promotes no more than a thousand jobs', async () => {
  const { together, pass } = await twinQueues();
  await together(numbered(1002).map((id) => add(id, { delay: 5 })));
  pass(5);
  expect((await together([fetch(1)])).keys.delayed).toHaveLength(2);
});

test("events are trimmed to the queue's own limit", async () => {
  const { take, onBoth, raw } = await twinQueues();
  await onBoth(({ keys }) => raw.hset(keys.meta, 'opts.maxLenEvents', 150));
  await take(numbered(250).map((id) => add(id)));
  // Redis trims by whole blocks of up to 100 entries, so the two need not be equal.
  for (const length of await onBoth(({ keys }) => raw.xlen(keys.events))) {
    expect(length).toBeGreaterThanOrEqual(150);
    expect(length).toBeLessThanOrEqual(250);
  }
});

const SETTINGS = [
  (queue) => queue.pause(),
  (queue) => queue.setGlobalConcurrency(2),
  (queue) => queue.setGlobalRateLimit(4, HOUR),
  (queue) => queue.removeRateLimitKey(),
  (queue) => queue.resume(),
  (queue) => queue.resume().then(() => queue.removeGlobalConcurrency()),
  (queue) => queue.resume().then(() => queue.removeGlobalRateLimit()),
];

/** Turns each draw into a step that the job's state allows. */
async function* legalSteps(queue, draws) {
  for (const { id, choice, priority, ms, count } of draws) {
    const ready = [fetch(count), fetch(count), fetch(count), delay(id, ms), remove(id)];
    const legal = {
      unknown: [
        add(id),
        add(id, { priority }),
        add(id, { delay: ms, priority }),
        add(id, { delay: ms }),
      ],
      waiting: ready,
      prioritized: ready,
      delayed: [promote(id), promote(id, true), delay(id, ms), remove(id), fetch(count)],
      active: [complete(id), fail(id), handBack(id), delay(id, ms), remove(id)],
    }[await queue.getJobState(id)] ?? [remove(id)];
    yield legal[choice % legal.length];
  }
}

test.each([1, 2, 3])('random steps, with seed %i', async (seed) => {
  const { together, onBoth, pass, theirs } = await twinQueues();
  const draw = fc.record({
    id: fc.constantFrom(...numbered(8)),
    choice: fc.nat(19),
    priority: fc.integer({ min: 1, max: 2 }),
    ms: fc.constantFrom(10, 20, 30),
    count: fc.integer({ min: 1, max: 4 }),
  });
  const round = fc.record({
    draws: fc.array(draw, { minLength: 1, maxLength: 8 }),
    setting: fc.nat(3 * SETTINGS.length),
    ms: fc.constantFrom(0, 0, 10),
  });
  for (const { draws, setting, ms } of fc.sample(round, { seed, numRuns: 80, unbiased: true })) {
    if (SETTINGS[setting]) await onBoth(SETTINGS[setting]);
    pass(ms);
    await together(legalSteps(theirs, draws));
  }
});
