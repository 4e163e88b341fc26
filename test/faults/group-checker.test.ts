import { expect, test } from 'vitest';
import { checkGroups } from './group-checker.js';

/** `+0 +1 -0` is run 0 starting, run 1 starting and run 0 ending. `+0b` starts its second attempt. */
const journal = (text, gapMs = 1000) =>
  (text.match(/\S+/g) ?? []).map(([sign, n, again], index) => ({
    what: sign === '+' ? 'start' : 'end',
    id: `run${n}`,
    attempt: again ? 2 : 1,
    group: 'g',
    n: Number(n),
    at: index * gapMs,
  }));

const startedAt = (...times) => [
  { group: 'g', attemptHistory: times.map((at) => ({ startedAt: new Date(at).toISOString() })) },
];

const check = (limits, evidence) =>
  checkGroups({ g: limits }, { work: [], probes: journal('+0 +1 -0 -1'), runs: [], ...evidence });

const LIMITED = { concurrency: 2 };
const RATED = { concurrency: 1, rateLimit: { max: 2, duration: 1000 } };
const ORDERED = { concurrency: 2, ordered: true };

test.each([
  [/had 3 attempts at once/, LIMITED, { work: journal('+0 +1 +2 -2 -1 -0') }],
  [/had 2 attempts at once/, ORDERED, { work: journal('+0 +0b -0 -0b') }],
  [/rate limit, as its handlers saw/, RATED, { work: journal('+0 -0 +1 -1 +2 -2 +3 -3', 150) }],
  [/rate limit, as its runs record/, RATED, { runs: startedAt(0, 900, 1000, 1899) }],
  [/0 worked after 1/, ORDERED, { work: journal('+0 -0 +1 -1 +0b -0b') }],
  [/2 worked after 0/, ORDERED, { work: journal('+0 -0 +2 -2') }],
  [/leaked a slot: it can use 1 of 2/, LIMITED, { probes: journal('+0 -0 +1 -1') }],
  [/leaked a slot: it can use 0 of 1/, ORDERED, { probes: [] }],
])('the checker finds %s', (want, limits, evidence) => {
  expect(check(limits, evidence)).toEqual([expect.stringMatching(want)]);
});

test.each([
  ['an attempt that was killed', LIMITED, { work: journal('+0 +1 +2 -1 -2') }],
  ['a start that was held up', RATED, { work: journal('+0 -0 +1 -1 +2 -2', 1) }],
  ['starts at the very limit', RATED, { runs: startedAt(0, 900, 1000, 1900) }],
  ['a retry that keeps its place', ORDERED, { work: journal('+0 +0b -0b +1 -1') }],
])('the checker finds nothing wrong with %s', (_, limits, evidence) => {
  expect(check(limits, evidence)).toEqual([]);
});
