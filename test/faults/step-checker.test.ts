import { expect, test } from 'vitest';
import { checkSteps } from './step-checker.js';

const finishedAt = new Date(0).toISOString();
const stored = (name, kind, more) => ({
  name,
  kind,
  finishedAt,
  result: null,
  received: null,
  ...more,
});
const entry = (what, step, more) => ({ what, step, id: 'p', attempt: 2, at: 0, ...more });

const OUTCOME = { id: 'c', state: 'succeeded', reason: null, result: 7 };
const PARENT = { id: 'p', state: 'succeeded', finishedAt, payload: { isolated: true } };
const CHILD = { ...OUTCOME, parent: 'p', finishedAt, payload: { place: 0 } };
const RECEIVE = stored('reply', 'receive', { received: 'note', result: 'one' });
const STEPS = [
  stored('charge', 'step', { result: { attempt: 2 } }),
  stored('nap', 'sleep'),
  RECEIVE,
  stored('pieces', 'children', { children: { count: 1 } }),
];
const ENTRIES = [
  entry('call', 'charge', { attempt: 1 }),
  entry('call', 'charge'),
  entry('saw', 'charge', { value: { attempt: 2 } }),
  entry('sleep', 'nap', { ms: 500 }),
  entry('saw', 'nap', { value: null, at: 500 }),
  entry('saw', 'reply', { value: { data: 'one' } }),
  entry('child', undefined, { id: 'c', parent: 'p', place: 0 }),
  entry('saw', 'pieces', { value: [OUTCOME] }),
];

const check = ({ entries = ENTRIES, runs = [PARENT, CHILD], steps = STEPS, sent = ['one'] }) =>
  checkSteps({ entries, runs, steps: new Map([['p', steps]]), sent: new Map([['p', sent]]) });

const also = (...given) => ({ entries: [...ENTRIES, entry(...given)] });
const LATE_CALL = also('call', 'charge', { attempt: 1 });

test.each([
  [/charge that was called by attempt 3/, { entries: [entry('call', 'charge', { attempt: 3 })] }],
  [/charge that was called by attempt 1/, LATE_CALL],
  [/charge that gave attempt 2 {"attempt":1}/, also('saw', 'charge', { value: { attempt: 1 } })],
  [/past the step other, which the ledger lacks/, also('saw', 'other', { value: null })],
  [/nap that was cut short/, { entries: ENTRIES.with(4, { ...ENTRIES[4], at: 480 }) }],
  [/reply that gave attempt 2 null/, also('saw', 'reply', { value: null })],
  [/never received the message "two"/, { sent: ['one', 'two'] }],
  [/received the message "one" 2 times/, { steps: [...STEPS, { ...RECEIVE, name: 'extra' }] }],
  [/made its child 0 2 times/, { entries: [], runs: [PARENT, CHILD, { ...CHILD, id: 'd' }] }],
  [/made its child 0 2 times/, also('child', undefined, { id: 'd', parent: 'p', place: 0 })],
  [/made its child 0 0 times/, { entries: [], runs: [PARENT] }],
  [/made its child 0 1 times/, { entries: [], steps: STEPS.slice(0, -1) }],
  [/pieces that gave .*"succeeded".*"failed"/, { runs: [PARENT, { ...CHILD, state: 'failed' }] }],
  [/pieces that gave .*7.*8/, { runs: [PARENT, { ...CHILD, result: 8 }] }],
  [/p was left waiting/, { runs: [{ ...PARENT, state: 'waiting', finishedAt: null }, CHILD] }],
  [/c was left/, { entries: [], runs: [PARENT, { ...CHILD, finishedAt: null }] }],
])('the checker finds %s', (want, evidence) => {
  expect(check(evidence)).toEqual([expect.stringMatching(want)]);
});

test.each([
  ['a step that was cut off and called again', {}],
  ['a late call by an inline handler', { ...LATE_CALL, runs: [{ ...PARENT, payload: {} }, CHILD] }],
  [
    'a message that a cancelled run has not read',
    { sent: ['one', 'two'], runs: [{ ...PARENT, state: 'cancelled' }, CHILD] },
  ],
])('the checker finds nothing wrong with %s', (_, evidence) => {
  expect(check(evidence)).toEqual([]);
});
