import { expect, test } from 'vitest';
import { checkUpstreams } from './upstream-checker.js';

const PIPELINE = { a: { seconds: 2 }, b: { seconds: 3, after: ['a'] } };
const AT = new Date(3000).toISOString();

const done = { what: 'done', id: 'a-2' };
const start = {
  what: 'start',
  id: 'b-3',
  schedule: 'b',
  second: 3,
  upstream: { a: { id: 'a-2', result: 2 } },
};
const upstream = { id: 'a-2', state: 'succeeded', finishedAt: AT };
const dependent = { id: 'b-3', schedule: 'b', scheduledAt: AT };
const skipped = { ...dependent, finishedAt: AT, until: AT, reason: 'UpstreamFailed' };

const check = (evidence) =>
  checkUpstreams(PIPELINE, { entries: [done, start], runs: [upstream], lastTick: 3, ...evidence });

test.each([
  [/b-3 started before a-2 succeeded/, { entries: [start, done] }],
  [/b-3 started before a-2 succeeded/, { runs: [{ ...upstream, state: 'failed' }] }],
  [
    /b-3 started before a-2 succeeded/,
    { runs: [upstream, { ...dependent, startedAt: new Date(2999).toISOString(), finishedAt: AT }] },
  ],
  [/b-3 was given .*a-0/, { entries: [done, { ...start, upstream: { a: { id: 'a-0' } } }] }],
  [/b-3 was left waiting/, { entries: [], runs: [upstream, dependent] }],
  [/b-3 was skipped, though its upstreams succeeded/, { entries: [], runs: [upstream, skipped] }],
])('the checker finds %s', (want, evidence) => {
  expect(check(evidence)).toEqual([expect.stringMatching(want)]);
});

test.each([
  ['a start after the success', {}],
  ['a skip after a failure', { entries: [], runs: [{ ...upstream, state: 'failed' }, skipped] }],
])('the checker finds nothing wrong with %s', (_, evidence) => {
  expect(check(evidence)).toEqual([]);
});
