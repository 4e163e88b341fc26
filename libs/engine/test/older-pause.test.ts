// An older dashboard pauses with BullMQ 5, which renames `wait` to `paused`, and resumes by renaming
// that over whatever `wait` then holds. BullMQ 6 only sets a flag.
import { expect, test } from 'vitest';
import { gate } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

/** Makes the changes that BullMQ 5.81 makes to a queue's keys. */
function asBullMq5({ raw }, queue) {
  const { wait, paused, meta, marker, prioritized, delayed, events } = queue.keys;
  // In a transaction, a RENAME of a list that does not exist fails by itself and changes nothing.
  return {
    pause: () =>
      raw
        .multi()
        .rename(wait, paused)
        .hset(meta, 'paused', 1)
        .del(marker)
        .xadd(events, '*', 'event', 'paused')
        .exec(),

    async resume() {
      const ready = await raw.exists(paused, prioritized);
      const [, score] = await raw.zrange(delayed, 0, 0, 'WITHSCORES');
      const changes = raw.multi().rename(paused, wait).hdel(meta, 'paused');
      if (ready) changes.zadd(marker, 0, '0');
      else if (score) changes.zadd(marker, score / 4096, '1');
      await changes.xadd(events, '*', 'event', 'resumed').exec();
    },

    /** Adds a job to a queue that is paused. */
    async add(payload) {
      await queue.add('work', payload);
      await raw.lmove(wait, paused, 'LEFT', 'LEFT');
    },
  };
}

async function withQueue() {
  const world = await createWorld();
  const queue = world.queue();
  return {
    world,
    queue,
    older: asBullMq5(world, queue),
    enqueue: (payload, options?) => world.ledger.enqueue('work', payload, options),
    payloads: () => world.calls.map(({ payload }) => payload),
  };
}

test.each([
  [5, 5],
  [5, 6],
  [6, 5],
  [5, 'ledger'],
  [6, 'ledger'],
  ['ledger', 5],
  ['ledger', 6],
])('runs keep their order when %s pauses and %s resumes', async (pauser, resumer) => {
  const { world, queue, older, enqueue, payloads } = await withQueue();
  const { queues } = world.ledger;
  const ledger = { pause: () => queues.pause('default'), resume: () => queues.resume('default') };
  const versions = { 5: older, 6: queue, ledger };
  await enqueue('before');
  await versions[pauser].pause();
  await enqueue('during');
  await enqueue('ranked', { priority: 1 });
  await versions[resumer].resume();
  await enqueue('after');
  // Nothing has been lost and left for the audit to restore.
  expect(await queue.getJobCounts('waiting')).toMatchObject({ waiting: 3 });

  await world.startWorker({ concurrency: 1 });
  await expect.poll(payloads).toEqual(['before', 'during', 'after', 'ranked']);
});

test('a worker starts nothing during the pause, and all that is left after it', async () => {
  const { world, queue, older, enqueue, payloads } = await withQueue();
  const { opened, open } = gate();
  await world.startWorker({ concurrency: 1, then: () => opened });
  const first = await enqueue('first');
  await world.reaches(first.id, { state: 'running' });
  const cancelled = await enqueue('cancelled');
  await enqueue('before');
  await older.pause();
  await enqueue('during');
  await world.ledger.runs.cancel(cancelled.id);
  // The call that reports this attempt would also have started the next.
  open();
  await world.reaches(first.id, { state: 'succeeded' });
  expect(await world.runs(undefined, 'waiting')).toHaveLength(2);
  expect(await world.raw.llen(queue.keys.paused)).toBe(2);

  await older.resume();
  await expect.poll(payloads).toEqual(['first', 'before', 'during']);
});

test('a run is restored if resuming overwrites the list that had its job', async () => {
  const { world, queue, older, enqueue, payloads } = await withQueue();
  await older.pause();
  const { id } = await enqueue('run');
  await older.add('job');
  await older.resume();
  expect(await world.raw.lrange(queue.keys.wait, 0, -1)).not.toContain(id);

  await world.startWorker();
  await expect.poll(() => payloads().sort()).toEqual(['job', 'run']);
});
