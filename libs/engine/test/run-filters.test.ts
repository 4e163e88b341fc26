import { expect, onTestFinished, test } from 'vitest';
import { HOUR, MINUTE } from '#core';
import { startScratchRedis } from '#redis';
import { commandsPerCall } from '../../../test/support/script-calls.js';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00Z';

const payloadsOf = async ({ runs }, query) =>
  (await runs.list(query)).map(({ payload }) => payload).sort();

const many = (length, run) =>
  Array.from({ length }, (_, payload) => ({ job: 'bulk', payload, ...run }));

test("`error` is plain text from the latest attempt's error", async () => {
  const { ledger, add, clock } = await createStaged(({ payload, attempt }) => {
    if (payload === 'mended' && attempt === 2) return;
    throw new Error(attempt === 1 ? 'first try' : `${payload} (100%) [é]`);
  });
  await add('a.c abc mended', { backoffLimit: 1 });
  await add('unstarted', { delay: '1d' });
  await clock.advance(0);
  expect(await payloadsOf(ledger, { error: 'first try' })).toEqual(['a.c', 'abc', 'mended']);
  await clock.advance('1m');
  expect(await payloadsOf(ledger, { error: 'first try' })).toEqual([]);
  expect(await payloadsOf(ledger, { error: 'a.c (' })).toEqual(['a.c']);
  expect(await payloadsOf(ledger, { error: '%) [é', state: 'failed' })).toEqual(['a.c', 'abc']);
  expect(await payloadsOf(ledger, { error: 'ABC (' })).toEqual([]);
});

test.each([{}, { job: 'work' }])(
  'the bounds are on when a run finished, or else when it is due: %j',
  async (also) => {
    const { ledger, add, clock } = await createStaged(({ payload }, clock) =>
      clock.sleep(payload === 'slow' ? '2h' : 0),
    );
    await add('quick slow');
    await add('due', { at: '2027-01-04T01:00Z', queue: 'unserved' });
    await ledger.queues.pause('unserved');
    await add('tomorrow', { at: '2027-01-05T23:59Z' });
    await clock.advance('3h');
    const between = (since, until) => payloadsOf(ledger, { since, until, ...also });
    expect(await between('2027-01-04 01:00')).toEqual(['due', 'slow', 'tomorrow']);
    expect(await between(undefined, new Date('2027-01-04T01:00Z'))).toEqual(['due', 'quick']);
    expect(await between('2027-01-04T03:00+01:00', '2027-01-04T02:00')).toEqual(['slow']);
    expect(await between('5 January 2027', '2027-01-05')).toEqual(['tomorrow']);
  },
);

test.each([
  [{ since: 'soon' }, 'since: expected a date and time'],
  [{ until: new Date(NaN) }, 'until: expected a date'],
  [{ since: '2027-01-02', until: '2027-01-01' }, 'is before "since"'],
  [{ error: '' }, 'error: expected 1 to 1000 characters'],
  [{ error: /refused/ }, 'error: expected text'],
  [{ queue: 'a:b' }, 'queue: expected a queue name'],
  [{ group: '' }, 'group: expected a name'],
])('%j is refused', async (query, message) => {
  const { ledger } = await createWorld();
  await expect(ledger.runs.list(query)).rejects.toThrow(message);
});

test('pages are full and complete, across partitions and past runs that do not match', async () => {
  const { ledger, freeze } = await createWorld({ startAt: START, partitions: 3 });
  const wanted = [];
  for (let minute = 0; minute < 3; minute++) {
    freeze(new Date(Date.parse(START) + minute * MINUTE).toISOString());
    await ledger.enqueueMany(many(1100, { group: 'large' }));
    wanted.push(...(await ledger.enqueueMany(many(3, { queue: 'mail' }))));
    wanted.push(await ledger.enqueue('work', null, { queue: 'mail', group: 'large' }));
  }
  await ledger.runs.cancel(wanted[0].id);

  const pages = [];
  do pages.push(await ledger.runs.list({ queue: 'mail', limit: 5, after: pages.at(-1)?.at(-1) }));
  while (pages.at(-1).length > 0);
  expect(pages.map(({ length }) => length)).toEqual([5, 5, 2, 0]);
  expect(new Set(pages.flat().map(({ id }) => id))).toEqual(new Set(wanted.map(({ id }) => id)));
  expect(await ledger.runs.list({ group: 'large', queue: 'mail' })).toHaveLength(3);
  expect(await ledger.runs.list({ group: 'large', limit: 5000 })).toHaveLength(3303);
});

test('a small group and a span of time cost no more beside a large backlog and history', async () => {
  const { redis, stop } = await startScratchRedis();
  onTestFinished(stop);
  const { ledger, raw, freeze } = await createWorld({ startAt: START, redis });
  freeze(START);
  await ledger.enqueueMany(many(3, { group: 'small' }));
  await ledger.runs.cancel((await ledger.enqueue('bulk')).id);
  freeze(new Date(Date.parse(START) + HOUR).toISOString());

  const queries = [
    [{ group: 'small', state: 'waiting' }, 3],
    [{ group: 'small', queue: 'default', job: 'bulk', state: 'waiting' }, 3],
    [{ group: 'nobody', state: 'waiting' }, 0],
    [{ until: START, state: 'waiting' }, 3],
    [{ until: START, job: 'bulk' }, 4],
  ];
  const costOf = async (query, length) => {
    const list = async () => expect(await ledger.runs.list(query)).toHaveLength(length);
    return (await commandsPerCall(raw, list)).reduce((sum, commands) => sum + commands);
  };
  await ledger.enqueueMany(many(5, { group: 'large' }));
  const costs = [];
  for (const [query, length] of queries) costs.push(await costOf(query, length));
  await ledger.enqueueMany(many(90, { group: 'gone' }));
  await ledger.runs.cancelAll({ group: 'gone' });
  await ledger.enqueueMany(many(2000, { group: 'large' }));
  for (const [index, [query, length]] of queries.entries())
    expect(await costOf(query, length), JSON.stringify(query)).toBeLessThan(1.5 * costs[index]);
});
