import { expect, test } from 'vitest';
import { Checker } from './checker.js';

const at = (second) => new Date(second * 1000).toISOString();
const run = (second, more) => ({
  id: `a-${second}`,
  schedule: 'a',
  scheduledAt: at(second),
  dueAt: at(second),
  finishedAt: at(99),
  state: 'succeeded',
  attempts: 1,
  ...more,
});
const DONE = 'start a-1 1\nend a-1 1\n';

test.each([
  [[run(1)], DONE + DONE, /repeated attempt 1/],
  [[run(1)], `${DONE}start a-1 2`, /attempt 2, which the ledger lacks/],
  [[run(1)], 'start a-1 1', /without its work being done/],
  [[run(1)], `${DONE}overlap a-1 1`, /overlapped/],
  [[run(1, { startedAt: at(0) })], DONE, /started early/],
  [[run(1), run(0, { state: 'skipped', attempts: 0, until: at(2) })], DONE, /two outcomes/],
  [[1, 2].map((second) => run(second, { payload: { key: 'k' } })), DONE, /k made two runs/],
  [[run(1, { state: 'failed' })], DONE, /a-1 failed/],
])('the checker finds fault %#', (runs, journal, want) => {
  const checker = new Checker();
  checker.see(runs);
  expect(checker.holdAgainst(journal)).toContainEqual(expect.stringMatching(want));
});

test('the checker finds a lost tick, and nothing in a sound history', () => {
  const checker = new Checker();
  checker.see([run(1), run(3, { state: 'skipped', attempts: 0, until: at(4), count: 2 })]);
  expect([checker.missing(['a'], 1, 4), checker.holdAgainst(DONE)]).toEqual([['a-2'], []]);
});
