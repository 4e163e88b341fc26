import { expect, test } from 'vitest';
import { parseSet } from '#core';
import { like, read } from './read.js';

const times = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('');

test.each([
  ['indentation', times(300, (n) => `${' '.repeat(n)}jobs:\n`), /nest at most 256 deep/],
  [
    'aliases that nest',
    `jobs: &a0 []\n${times(300, (n) => `a${n}: &a${n + 1} [*a${n}]\n`)}`,
    /^f:\d+: lists and maps nest at most 256 deep/,
  ],
  [
    'merges that double',
    `schedule: &a0 { a: 1 }\n${times(40, (n) => `a${n}: &a${n + 1} { <<: [*a${n}, *a${n}] }\n`)}`,
    /^f:\d+: the aliases of a file expand to at most 50 MB/,
  ],
  [
    'one long text under many aliases',
    `kind: List\ntext: &a ${'x'.repeat(1e6)}\nitems: [${'*a,'.repeat(51)}]`,
    /^f:3: the aliases of a file expand to at most 50 MB/,
  ],
  ['keys inside keys', `jobs: ${'{ ? '.repeat(50)}a${' }'.repeat(50)}`, /a key must be text/],
  ['a long list', `jobs: [${'1,'.repeat(200_001)}]`, /^f:1: .* at most 200000 entries/],
])('a file is refused for %s', async (_, text, limit) => {
  expect((await read(text)).problems).toEqual(like(limit));
});

test('a definition from code is held to a size before its items are checked', () => {
  const problems = [];
  parseSet({ schedules: { a: { job: 'x', every: '1h', only: Array(60_000).fill(1) } } }, problems);
  expect(problems.map(({ message }) => message)).toEqual(like(/at most 50000 values/));
});

test('checking stops at a thousand problems', async () => {
  expect((await read({ 'a.crontab': 'x\n'.repeat(5000) })).problems).toHaveLength(1000);
  expect((await read(`jobs:\n${times(5000, (n) => `  a${n}: 1\n`)}`)).problems).toHaveLength(1000);
});
