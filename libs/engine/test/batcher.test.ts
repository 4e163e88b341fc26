import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Batcher } from '../src/support/batcher.js';

test.each([
  ['never', [[1]], [[1], [2, 3], [4]]],
  ['when full', [[1], [2, 3]], [[1], [2, 3], [4]]],
  ['always', [[1], [2, 3], [4]], [[1], [2, 3], [4]]],
])('with overlap "%s", what is sent while an answer is awaited', async (overlap, early, all) => {
  const batches = [];
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const send = (requests) => (batches.push(requests), answered.then(() => requests.map((n) => -n)));
  const batcher = new Batcher(send, { overlap, size: 2 });

  const first = batcher.ask(1);
  await nextTurn();
  const others = [2, 3, 4].map((n) => batcher.ask(n));
  await batcher.flushed();
  expect(batches).toEqual(early);
  answer();
  expect(await Promise.all([first, ...others])).toEqual([-1, -2, -3, -4]);
  expect(batches).toEqual(all);
});

test('a failure reaches its own batch, and no later one', async () => {
  const send = async (requests) =>
    requests.includes(1) ? Promise.reject(new Error('no')) : requests;
  const batcher = new Batcher(send, { overlap: 'never', size: 2 });
  const answers = await Promise.allSettled([1, 2, 3].map((n) => batcher.ask(n)));
  expect(answers.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'fulfilled']);
});
