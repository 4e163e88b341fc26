// A plain Queue's `attempts` and `backoff` hold where they are given.
import { expect, test } from 'vitest';
import { defineJob } from '#core';
import { handle } from '#engine';
import { fail } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00:00.000Z';

test.each([
  [{ attempts: 1 }, []],
  [{ attempts: 3, backoff: 2000 }, [2, 2]],
  [{ attempts: 3, backoff: { type: 'fixed', delay: 500 } }, [0.5, 0.5]],
  [{ attempts: 4, backoff: { type: 'exponential', delay: 400_000 } }, [400, 800, 1600]],
  // What is not given, or not known, is the job's own.
  [{ attempts: 3 }, [7, 14]],
  [{ backoff: 1000 }, [1]],
  [{ backoff: { type: 'custom' } }, [7]],
  [{}, [7]],
])('%j waits %j seconds between its attempts, and then fails', async (options, waits) => {
  const world = await createWorld({ startAt: START });
  world.freeze(START);
  const job = defineJob('work', { backoffLimit: 1, backoff: { seconds: 7 } });
  await world.startWorker({ handlers: [handle(job, fail)] });
  const queue = world.queue();
  const added = await queue.add('work', {}, options);

  for (const [index, seconds] of waits.entries()) {
    await expect
      .poll(() => world.runs())
      .toMatchObject([{ attempts: index + 1, reason: 'Backoff' }]);
    const score = await world.raw.zscore(queue.toKey('delayed'), added.id);
    const readyAt = Math.floor(score / 4096);
    expect(readyAt - world.now()).toBe(seconds * 1000);
    world.freeze(new Date(readyAt).toISOString());
  }
  await expect.poll(() => added.getState()).toBe('failed');
  expect(await world.runs()).toMatchObject([{ state: 'failed', attempts: waits.length + 1 }]);
});
