import { expect, test } from 'vitest';
import { formatLogLine } from '../src/log-line.js';

const format = (record) =>
  formatLogLine(JSON.stringify({ time: '2027-01-01T09:00:00.012Z', ...record }), { isTTY: false });

test('a log line leads with its run, and leaves out the stack', () => {
  const error = 'Error: busy\n    at sync (handlers.ts:1:1)';
  expect(format({ level: 40, run: 'a-1', attempt: 2, msg: 'attempt failed', error })).toBe(
    '09:00:00.012Z warn  a-1 attempt failed attempt=2 error=Error: busy\n',
  );
});

test("users' text cannot forge a line or steer the terminal", () => {
  expect(format({ level: 30, msg: 'one\ntwo\r\u001b[2J\u202e' })).toBe(
    '09:00:00.012Z info  one\\ntwo\\u000d\\u001b[2J\\u202e\n',
  );
});

test('a failure keeps its inner errors and its schedule', () => {
  const error = 'Error: a\n    at one (a.ts:1:1)\nCaused by: Error: b\n    at two (b.ts:1:1)';
  expect(format({ level: 50, run: 'run_1', schedule: 's', msg: 'failed', error })).toBe(
    '09:00:00.012Z error run_1 failed schedule=s error=Error: a; caused by Error: b\n',
  );
});
