import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '#core';
import { startScratchRedis } from '#redis';
import { hang } from '../../../test/support/handlers.js';
import { commandsPerCall } from '../../../test/support/script-calls.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00Z';
const labels = { team: 'bulk' };

const enqueueing = (options) => (ledger, length) =>
  ledger.enqueueMany(Array.from({ length }, () => ({ job: 'bulk', labels, ...options })));

async function backfilling({ schedules }, length, earlier) {
  await schedules.apply({ bulk: { cron: '* * * * *', job: 'bulk', labels } });
  const to = Date.parse(START) - (earlier + 1) * MINUTE;
  await schedules.backfill('bulk', {
    from: new Date(to - (length - 1) * MINUTE),
    to: new Date(to),
  });
}

test.each([
  ['waiting runs', enqueueing({}), 'scheduled'],
  ['delayed runs of a group', enqueueing({ delay: '1d', group: 'bulk' }), 'waiting'],
  ['backfilled ticks', backfilling, 'scheduled'],
])('a list costs no more beside a large backlog of %s', async (_, grow, absentState) => {
  const { redis, stop } = await startScratchRedis();
  onTestFinished(stop);
  const { ledger, raw, freeze } = await createWorld({ startAt: START, redis });
  // Older than all of the backlog, so that a search from the newest would come to it last.
  freeze('2026-01-01T00:00Z');
  const rare = await ledger.enqueue(
    'rare',
    {},
    { labels: { team: 'rare' }, queue: 'rare', group: 'rare' },
  );
  freeze(START);
  await ledger.runs.cancel((await ledger.enqueue('rare')).id);

  const rareIsWaiting = absentState === 'waiting' ? 1 : 0;
  const queries = [
    [{ state: 'running' }, 0],
    [{ state: 'running', job: 'bulk' }, 0],
    [{ state: 'failed' }, 0],
    [{ state: 'cancelled' }, 1],
    [{ state: absentState }, rareIsWaiting],
    [{ state: absentState, job: 'bulk' }, 0],
    [{ job: 'other' }, 0],
    [{ job: 'rare' }, 2],
    [{ job: 'rare', state: 'waiting' }, 1],
    [{ job: 'bulk', labels: { team: 'rare' } }, 0],
    [{ job: 'rare', labels }, 0],
    [{ schedule: 'other' }, 0],
    [{ labels: { team: 'other' } }, 0],
    [{ labels: { team: 'rare' } }, 1],
    [{ queue: 'rare' }, 1],
    [{ queue: 'other' }, 0],
    [{ group: 'rare' }, 1],
    [{ group: 'bulk', limit: 5 }, absentState === 'waiting' ? 5 : 0],
    [{ parent: rare.id }, 0],
    [{ limit: 5 }, 5],
    [{ job: 'bulk', limit: 5 }, 5],
    [{ after: await ledger.runs.get(rare.id), state: 'waiting' }, 0],
  ];
  const costOf = async (query, length) => {
    const list = async () => expect(await ledger.runs.list(query)).toHaveLength(length);
    return (await commandsPerCall(raw, list)).reduce((sum, commands) => sum + commands);
  };

  await grow(ledger, 10, 0);
  const costs = [];
  for (const [query, length] of queries) costs.push(await costOf(query, length));
  await grow(ledger, 2000, 10);
  for (const [index, [query, length]] of queries.entries())
    expect(await costOf(query, length), JSON.stringify(query)).toBeLessThan(1.5 * costs[index]);
});

test('running runs are found behind a backlog, newest first and page by page', async () => {
  const world = await createWorld({ startAt: START });
  const ids = [];
  for (let count = 0; count < 3; count++) {
    ids.unshift((await world.ledger.enqueue('work')).id);
    world.travel(MINUTE);
  }
  await enqueueing({ queue: 'unserved' })(world.ledger, 50);
  await world.startWorker({ then: hang });
  await expect.poll(() => world.calls).toHaveLength(3);

  const first = await world.ledger.runs.list({ state: 'running', limit: 2 });
  const second = await world.ledger.runs.list({ state: 'running', after: first[1] });
  expect([first, second].map((page) => page.map(({ id }) => id))).toEqual([
    ids.slice(0, 2),
    [ids[2]],
  ]);
});
