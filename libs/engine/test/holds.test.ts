import { expect, onTestFinished, test } from 'vitest';
import { openLedger, RetryAfter } from '#engine';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00:00.000Z';

/** A payload such as `1m/group` asks for that wait and hold, once. */
function obey({ payload, attempt }) {
  const [wait, hold] = payload.split('/');
  if (hold && attempt === 1) throw new RetryAfter(wait, { hold });
}

test.each([
  ['group', 'a', ['a@60', 'b@1', 'none@1', 'other@1'], 'its group "a"'],
  ['group', undefined, ['a@1', 'b@1', 'none@60', 'other@1'], 'the runs without a group'],
  ['queue', 'a', ['a@60', 'b@60', 'none@60', 'other@1'], 'the queue "default"'],
])('a hold on the %s of a run in the group %s', async (hold, group, expected, subject) => {
  const { ledger, add, clock, starts, reasonOf, explain } = await createStaged(obey);
  const [asker] = await add(`1m/${hold}`, { group });
  await clock.advance('1s');
  const [a] = await add('a', { group: 'a' });
  const [none] = await add('none');
  await add('b', { group: 'b' });
  await add('other', { group, queue: 'other' });
  await clock.advance(0);
  const held = group ? a : none;
  expect([await reasonOf(asker), await reasonOf(held)]).toEqual(['RetryAfter', 'RateLimited']);
  expect(await explain(held)).toContain(
    `to hold ${subject} (RateLimited). The hold ends at Mon 2027-01-04 00:01:00`,
  );
  const [queue] = await ledger.queues.list();
  expect(queue.held).toBe(expected.filter((start) => start.endsWith('@60')).length);
  await clock.advance('1h');
  expect(starts.sort()).toEqual([`1m/${hold}@0`, `1m/${hold}@60`, ...expected]);
});

test.each(['group', 'queue'])(
  'a hold on a %s is never shortened, and outlasts the run that asked for it',
  async (hold) => {
    const { ledger, add, clock, starts } = await createStaged(obey);
    const [long] = await add(`1h/${hold} 1m/${hold}`, { group: 'a' });
    await clock.advance(0);
    await ledger.runs.cancel(long);
    await clock.advance('2h');
    expect(starts.slice(2)).toEqual([`1m/${hold}@3600`]);
  },
);

test.each([
  ['group', 'a', (ledger) => ledger.groups.resume('default', 'a')],
  ['group', undefined, (ledger) => ledger.queues.resume('default')],
  ['queue', 'a', (ledger) => ledger.queues.resume('default')],
])('a resume ends a hold on the %s of a run in the group %s', async (hold, group, resume) => {
  const { ledger, add, clock, starts } = await createStaged(obey);
  await add(`30d/${hold}`, { group });
  await clock.advance('1s');
  await add('next', { group });
  await clock.advance('1s');
  await resume(ledger);
  await clock.advance('1d');
  expect(starts.slice(1)).toEqual(['next@2']);
});

test.each([
  [1, 'group', 'a'],
  [1, 'group', undefined],
  [3, 'group', 'a'],
  [3, 'queue', undefined],
])(
  'with %i partitions, a worker starts nothing in a held %s (%s), wakes at the end and leaves nothing',
  async (partitions, hold, group) => {
    const world = await createWorld({ startAt: START });
    world.freeze(START);
    const { redis, logger, clock, raw } = world;
    const prefix = `${world.prefix}-own`;
    const ledger = await openLedger({ redis, prefix, logger, clock, partitions });
    onTestFinished(() => ledger.close());
    // One-off jobs are spread over the partitions by their names, whatever their group.
    const jobs = Object.fromEntries([...'abcdefgh'].map((name) => [name, { job: 'work', group }]));
    await ledger.schedules.apply({}, { jobs });
    const reasons = async () => (await ledger.runs.list()).map(({ reason }) => reason).sort();
    const then = () => world.calls.length === 1 && Promise.reject(new RetryAfter('1m', { hold }));
    await world.startWorker({ on: ledger, concurrency: 1, then });

    await expect.poll(reasons).toEqual([...Array(7).fill('RateLimited'), 'RetryAfter']);
    expect(world.calls).toHaveLength(1);
    world.travel(59_800);
    await expect.poll(() => ledger.runs.list({ state: 'succeeded' })).toHaveLength(8);
    for (const { attemptHistory } of await ledger.runs.list())
      expect(attemptHistory.at(-1).startedAt >= '2027-01-04T00:01:00').toBe(true);

    world.travel(10_000);
    const leftovers = async () => {
      const metas = await raw.keys(`${prefix}:*:meta`);
      const fields = await Promise.all(metas.map((key) => raw.hkeys(key)));
      const groups = await raw.keys(`${prefix}:*}:group*`);
      return [...fields.flat().filter((field) => /held/i.test(field)), ...groups];
    };
    await expect.poll(leftovers).toEqual([]);
  },
);
