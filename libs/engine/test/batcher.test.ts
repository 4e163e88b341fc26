import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { gate } from '../../../test/support/handlers.js';
import { Batcher } from '../src/support/batcher.js';

/** Two of them fill a batch. */
const large = (n) => ({ n, bytes: 600_000 });

test('requests are sent while an answer is awaited', async () => {
  const batches = [];
  const { opened: answered, open: answer } = gate();
  const batcher = new Batcher(async (requests) => {
    batches.push(requests.map(({ n }) => n));
    await answered;
    return requests.map(({ n }) => -n);
  });

  const first = batcher.ask(large(1));
  await nextTurn();
  const others = [2, 3, 4].map((n) => batcher.ask(large(n)));
  await batcher.flushed();
  expect(batches).toEqual([[1], [2, 3], [4]]);
  answer();
  expect(await Promise.all([first, ...others])).toEqual([-1, -2, -3, -4]);
});

test('a failure reaches its own batch, and no later one', async () => {
  const batcher = new Batcher(async (requests) =>
    requests[0].n === 1 ? Promise.reject(new Error('no')) : requests,
  );
  const answers = await Promise.allSettled([1, 2, 3].map((n) => batcher.ask(large(n))));
  expect(answers.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'fulfilled']);
});

test('a batch that takes steps holds back the next, until it is answered or has taken too long', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const answers = [];
  const batcher = new Batcher(
    (requests) => new Promise((resolve) => answers.push(() => resolve(requests))),
    () => true,
  );
  const sentAfterTurns = async () => (await nextTurn(), await nextTurn(), answers.length);
  for (let n = 0; n < 8; n++) void batcher.ask(large(n));
  expect(await sentAfterTurns()).toBe(1);
  answers[0]();
  expect(await sentAfterTurns()).toBe(2);
  vi.runAllTimers();
  expect(await sentAfterTurns()).toBe(4);
});
