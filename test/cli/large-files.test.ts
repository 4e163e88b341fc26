import { expect, test } from 'vitest';
import { cli } from '../support/processes.js';

// The limit follows the heap, so a small one shows the same as a large one, and sooner.
const env = { NODE_OPTIONS: '--max-old-space-size=128' };

const times = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('');
const payload = (value) => `schedules:\n  a:\n    job: x\n    every: 1h\n    payload: ${value}\n`;
const TOO_LARGE = /too large: .*limit for a heap of 128 MB/;

test.each([
  ['nested brackets', () => '['.repeat(1e6) + ']'.repeat(1e6), /nest at most 256 deep/],
  ['nested dashes', () => '- '.repeat(1e6), /nest at most 256 deep/],
  ['a flat list', () => payload(`[${'1,'.repeat(9e6)}]`), TOO_LARGE],
  ['many short lists', () => `${'- '.repeat(200)}\n`.repeat(5000), TOO_LARGE],
  ['quoted text', () => payload(`"${'x'.repeat(9e6)}"`), TOO_LARGE],
  ['many documents', () => '---\n'.repeat(3e5), TOO_LARGE],
  ['empty lines', () => `schedules: {}${'\n'.repeat(19e6)}`, TOO_LARGE],
  [
    'aliases of aliases',
    () => payload(`[&a0 x, ${times(30, (n) => `&a${n + 1} [*a${n}, *a${n}],`)}]`),
    /aliases of a file expand to at most 50 MB/,
  ],
  [
    'variables that each line of a crontab gets',
    () => times(5000, (n) => `V${n}=1\n`) + '* * * * * /x\n'.repeat(5000),
    TOO_LARGE,
  ],
])('a file of %s is refused, naming the limit', async (_, text, limit) => {
  const { status, stderr } = await cli(['validate', '-'], { env, input: text() });
  expect(stderr).toMatch(limit);
  expect(status).toBe(2);
});

test('a large file that fits the heap is read', async () => {
  const input = `schedules:\n  base: &base { cron: 0 9 * * *, job: x }\n${times(5000, (n) => `  s${n}: { <<: *base, payload: ${n} }\n`)}`;
  expect((await cli(['validate', '-'], { env, input })).stdout).toContain('5001 schedules');
});
