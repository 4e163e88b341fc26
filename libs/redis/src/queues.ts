import { batches } from '#core';
import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type { QueueLoad } from './scripts/queues.js';
import type { Store } from './store.js';

const QUEUES_A_CALL = 100;

/** The names of the queues that were last used. */
export async function readQueueNames(partition: Partition, limit = 2 ** 31): Promise<string[]> {
  return listOf((await partition.call('read-queues', { limit })).result);
}

/** What each partition has of these queues, and the latest time that any of them gave. */
export async function readQueueLoads(
  { partitions }: Store,
  names: string[],
): Promise<{ now: number; loads: QueueLoad[] }> {
  const replies = [];
  for (const some of batches(names, QUEUES_A_CALL))
    replies.push(
      ...(await Promise.all(partitions.map((one) => one.call('describe-queues', { names: some })))),
    );
  return {
    now: replies.reduce((latest, { now }) => Math.max(latest, now), 0),
    loads: replies.flatMap(({ result }) => listOf(result)),
  };
}

export async function pauseQueue(store: Store, queue: string, paused: boolean): Promise<void> {
  await Promise.all(
    store.partitions.map(async (partition) => {
      while (!(await partition.call('change-queue', { queue, paused })).result)
        await partition.queues.resume(queue);
    }),
  );
}

/** Wakes the queue's workers, and keeps it listed for as long as it has a limit. */
export async function noteLimitsChanged({ partitions }: Store, queue: string): Promise<void> {
  await Promise.all(partitions.map((partition) => partition.call('change-queue', { queue })));
}
