import { describe, expect, test } from 'vitest';
import { createStaged } from '../../../test/support/staged.js';

const A = { group: 'a' };

const takes = (duration) => (_, clock) => clock.sleep(duration);

const failsOnce = (word) => (run) => {
  if (run.payload === word && run.attempt === 1) throw new Error('no luck');
};

async function limited(perGroup, then) {
  const staged = await createStaged(then);
  await staged.ledger.queues.limits('default', { perGroup });
  return staged;
}

describe('concurrency', () => {
  test('holds for each group, and not for the runs that have none', async () => {
    const { add, clock, starts, reasonOf, explain } = await limited(
      { concurrency: 2 },
      takes('10s'),
    );
    const [first, , third] = await add('a1 a2 a3', A);
    await add('b1', { group: 'b' });
    await add('x y z');
    await clock.advance(0);
    expect(await reasonOf(third)).toBe('GroupLimit');
    expect(await explain(third)).toMatch(
      new RegExp(`its group "a" has reached its concurrency of 2.*${first}`),
    );
    await clock.advance('1m');
    expect(starts.sort()).toEqual(['a1@0', 'a2@0', 'a3@10', 'b1@0', 'x@0', 'y@0', 'z@0']);
  });

  test('a run in its back-off has no slot', async () => {
    const { add, clock, starts } = await limited({ concurrency: 1 }, failsOnce('a1'));
    await add('a1 a2', A);
    await clock.advance('1m');
    expect(starts).toEqual(['a1@0', 'a2@0', 'a1@10']);
  });

  test("a group's own limit wins, null restores the queue's, and a looser one acts at once", async () => {
    const { ledger, add, clock, starts } = await limited({ concurrency: 1 }, takes('1h'));
    await add('1 2 3 4 5 6', A);
    const startsAfter = async (change) => (await change, await clock.advance(0), starts.length);
    expect(await startsAfter(ledger.groups.limits('default', 'a', { concurrency: 2 }))).toBe(2);
    expect(
      await startsAfter(ledger.queues.limits('default', { perGroup: { concurrency: 4 } })),
    ).toBe(2);
    expect(await startsAfter(ledger.groups.limits('default', 'a', { concurrency: null }))).toBe(4);
    expect(await startsAfter(ledger.queues.limits('default', { perGroup: null }))).toBe(6);
  });
});

describe('rateLimit', () => {
  const rateLimit = { max: 2, duration: '10s' };

  test('holds in every window, though the group was idle in between', async () => {
    const { add, clock, starts, reasonOf, explain } = await limited({ rateLimit });
    await add('1', A);
    await clock.advance('9s');
    const [, third] = await add('2 3 4 5', A);
    await clock.advance(0);
    expect(await reasonOf(third)).toBe('RateLimited');
    expect(await explain(third)).toMatch(
      /rateLimit of 2 starts in 10.0s.*allowed at Mon 2027-01-04 00:00:10/,
    );
    await clock.advance('1m');
    expect(starts).toEqual(['1@0', '2@9', '3@10', '4@19', '5@20']);
  });

  test('counts retries, and not runs that are cancelled or find no handler', async () => {
    const { ledger, add, clock, starts } = await limited({ rateLimit }, failsOnce('1'));
    await add('x y z', { ...A, job: 'unknown' });
    const [cancelled] = await add('0 1 2', { ...A, backoff: { seconds: 0 } });
    await ledger.runs.cancel(cancelled);
    await clock.advance('1m');
    expect(starts).toEqual(['1@0', '2@0', '1@10']);
  });

  test('a high limit is never exceeded, and loses about a hundredth at most', async () => {
    const { ledger, clock, starts } = await limited({ rateLimit: { max: 150, duration: '10s' } });
    const run = (_, index) => ({
      job: 'work',
      payload: '',
      ...A,
      delay: Math.min(index, 150) * 20,
    });
    await ledger.enqueueMany(Array.from({ length: 300 }, run));
    await clock.advance('1m');
    const times = starts.map((start) => Math.round(start.slice(1) * 1000));
    const gaps = times.slice(150).map((at, index) => at - times[index]);
    expect([gaps.length, Math.min(...gaps), Math.max(...gaps)]).toEqual([150, 10_000, 10_080]);
  });

  test("the queue's own limits are obeyed by the test clock too", async () => {
    const { ledger, add, clock, starts, reasonOf } = await createStaged(takes('1s'));
    await ledger.queues.limits('default', { concurrency: 1, rateLimit });
    const [, , third] = await add('1 2 3');
    await clock.advance('5s');
    expect(await reasonOf(third)).toBe('RateLimited');
    await clock.advance('1m');
    expect(starts).toEqual(['1@0', '2@1', '3@10']);
  });
});

describe('ordered', () => {
  const ordered = { ordered: true };

  test('a retry does not turn A, B, C into B, C, A', async () => {
    const { add, clock, starts, reasonOf, explain } = await limited(ordered, failsOnce('A'));
    const [a, , c] = await add('A B C', A);
    await clock.advance('1s');
    expect([await reasonOf(a), await reasonOf(c)]).toEqual(['Backoff', 'GroupLimit']);
    expect(await explain(c)).toContain(`is ordered, and it is behind ${a}`);
    await clock.advance('1m');
    expect(starts).toEqual(['A@0', 'A@10', 'B@10', 'C@10']);
  });

  test('runs go by when they fell due, whatever their priority', async () => {
    const { add, clock, starts } = await limited(ordered, takes('10s'));
    await add('late', { ...A, delay: '5s' });
    await add('low', { ...A, priority: 5 });
    await add('high', A);
    await add('far', { ...A, delay: '1h' });
    await clock.advance('6s');
    await add('new', A);
    await clock.advance('1m');
    expect(starts).toEqual(['low@0', 'high@10', 'late@20', 'new@30']);
  });

  test('any outcome lets the next one go', async () => {
    const fails = ({ payload }) => payload !== 'last' && Promise.reject(new Error('no luck'));
    const { ledger, add, clock, starts } = await limited(ordered, fails);
    await add('failed', { ...A, backoffLimit: 0 });
    await add('deadline', { ...A, activeDeadlineSeconds: 3 });
    const [cancelled] = await add('cancelled last', A);
    await clock.advance('5s');
    await ledger.runs.cancel(cancelled);
    await clock.advance('1m');
    expect(starts).toEqual(['failed@0', 'deadline@0', 'cancelled@3', 'last@5']);
  });

  test('a run that waits for a handler keeps its place', async () => {
    const { ledger, add, clock, starts, explain } = await limited(ordered);
    const [stuck] = await add('x', { ...A, job: 'unknown' });
    const [next] = await add('next', A);
    await clock.advance('2h');
    expect(await explain(next)).toContain(`behind ${stuck}`);
    await ledger.runs.cancel(stuck);
    await clock.advance(0);
    expect(starts).toEqual(['next@7200']);
  });

  test('a debounced run that is replaced leaves no gap', async () => {
    const { add, clock, starts } = await limited(ordered);
    const debounce = { key: 'k', delay: '5s' };
    await add('old', { ...A, debounce });
    await add('plain', { ...A, delay: '6s' });
    await clock.advance('3s');
    await add('new', { ...A, debounce });
    await add('last', { ...A, delay: '6s' });
    await clock.advance('1m');
    expect(starts).toEqual(['plain@6', 'new@8', 'last@9']);
  });

  test('the completions of one run still work side by side', async () => {
    const { add, clock, starts } = await limited(ordered, takes('10s'));
    await add('wide', { ...A, completions: 3, parallelism: 2 });
    await add('next', A);
    await clock.advance('1m');
    expect(starts).toEqual(['wide@0', 'wide@0', 'wide@10', 'next@20']);
  });

  test("a group can opt out of the queue's order", async () => {
    const { ledger, add, clock, starts } = await limited(ordered, takes('10s'));
    await ledger.groups.limits('default', 'a', { ordered: false });
    await add('1 2', A);
    await clock.advance('1m');
    expect(starts).toEqual(['1@0', '2@0']);
  });
});

test('a pause holds a group that has no run yet, and lets attempts under way go on', async () => {
  const { ledger, add, clock, starts, reasonOf, explain } = await createStaged(takes('10s'));
  const [begun] = await add('begun', { group: 'b' });
  await clock.advance(0);
  for (const name of ['a', 'b']) await ledger.groups.pause('default', name);
  const [held] = await add('held', A);
  const [later] = await add('later', { ...A, delay: '1d' });
  await clock.advance('1m');
  expect([await reasonOf(held), await reasonOf(later)]).toEqual(['GroupPaused', null]);
  expect(await explain(held)).toContain('its group "a" is paused (GroupPaused)');
  expect(await ledger.runs.get(begun)).toMatchObject({ state: 'succeeded' });
  await ledger.groups.resume('default', 'a');
  await clock.advance(0);
  expect(starts).toEqual(['begun@0', 'held@60']);
});

test('a schedule in a lagging group is not starved by its own newer ticks', async () => {
  const { ledger, add, clock, starts } = await limited({ concurrency: 1 }, takes('1m'));
  await ledger.schedules.apply({ s: { cron: '* * * * *', job: 'work', payload: 'tick', ...A } });
  await add('1 2 3', A);
  for (let minute = 0; minute < 5; minute++) {
    await clock.advance('1m');
    await add('more more', A);
  }
  expect(starts).toContain('tick@180');
});

test('groups are listed by their backlog, in pages, with what holds them', async () => {
  const { ledger, add, clock } = await limited({ concurrency: 1 }, takes('1h'));
  await add('1 2 3', { group: 'c' });
  await add('1', { group: 'c', delay: '1d' });
  for (const group of ['b', 'a']) await add('1 2', { group });
  await add('1', { group: 'other queue', queue: 'other' });
  await ledger.groups.limits('default', 'idle', { weight: 3 });
  await clock.advance(0);
  const first = await ledger.groups.list('default', { limit: 2 });
  const limits = { concurrency: 1, rateLimit: null, ordered: false, weight: 1 };
  expect(first).toMatchObject([
    {
      name: 'c',
      waiting: 2,
      scheduled: 1,
      running: 1,
      paused: false,
      reason: 'GroupLimit',
      limits,
    },
    { name: 'a', waiting: 1 },
  ]);
  expect(await ledger.groups.list('default', { after: first.at(-1) })).toMatchObject([
    { name: 'b' },
    { name: 'idle', waiting: 0, reason: null, limits: { weight: 3 }, ownLimits: ['weight'] },
  ]);
  await ledger.groups.limits('default', 'idle', null);
  expect(await ledger.groups.get('default', 'idle')).toBeNull();
});

test.each([
  [{ concurrency: 0 }, /concurrency: expected a whole number from 1/],
  [{ weight: 0.5 }, /weight: expected a whole number from 1 to 1000/],
  [{ rateLimit: { max: 1 } }, /rateLimit.duration/],
  [{ rateLimit: { max: 1, duration: 0 } }, /above 0/],
  [{ orderd: true }, /"ordered"/],
])('the limit %j is refused, and nothing beside it is applied', async (bad, message) => {
  const { ledger } = await createStaged();
  await expect(ledger.groups.limits('default', 'a', bad)).rejects.toThrow(message);
  await expect(ledger.queues.limits('default', { concurrency: 3, perGroup: bad })).rejects.toThrow(
    message,
  );
  expect(await ledger.queues.limits('default')).toEqual({
    concurrency: null,
    rateLimit: null,
    partitions: 1,
  });
});

test.each(['', 'x'.repeat(201), 'a\nb'])('the name %j is refused', async (group) => {
  const { ledger, add } = await createStaged();
  await expect(add('x', { group })).rejects.toThrow(/group: expected a name of 1 to 200/);
  await expect(ledger.groups.pause('default', group)).rejects.toThrow(/group: expected a name/);
});
