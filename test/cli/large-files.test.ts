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

const ids = (count) => Array.from({ length: count }, (_, n) => n);

test('payloads of many plain values are read', async () => {
  const one = { cron: '0 6 * * *', job: 'x', payload: { ids: ids(100) } };
  const schedules = Object.fromEntries(ids(900).map((n) => [`s${n}`, one]));
  const input = JSON.stringify({ schedules }).replaceAll(',', ', ');
  expect((await cli(['validate', '-'], { env, input })).stdout).toContain('900 schedules');
});

test('a payload that aliases repeat is read and converted', async () => {
  const input = `${payload(`[${ids(1000)}]`).replace('a:', 'a: &a')}${times(400, (n) => `  s${n}: *a\n`)}`;
  const { stdout } = await cli(['convert', '-'], { env, input });
  expect(stdout.match(/- 999\n/g)).toHaveLength(401);
});

test('what is too large to print is not converted', async () => {
  const deep = `${'['.repeat(90)}${ids(1000)}${']'.repeat(90)}`;
  const input = `${payload(deep).replace('a:', 'a: &a')}${times(400, (n) => `  s${n}: *a\n`)}`;
  expect((await cli(['convert', '-'], { env, input })).stderr).toContain('too large to print');
});
