import { z } from 'zod';
import { DEFAULT_QUEUE, is, within } from '#core';
import {
  type BullMqQueue,
  type GroupLimits,
  limitGroups,
  type QueueLimits,
  readQueueNames,
  type Store,
} from '#redis';
import {
  type GroupLimitChanges,
  groupLimitChanges,
  limitFields,
  warnOfPartitions,
} from './groups.js';

/** Changes to a queue's limits. What is left out stays as it is, and null removes a limit. */
export interface QueueLimitChanges {
  /** Attempts at once, across all workers. */
  concurrency?: number | null;
  /** At most `max` attempts start in each `duration`, such as `1s` or a number of milliseconds. */
  rateLimit?: { max: number; duration: string | number } | null;
  /** The limits of each of its groups, where a group has none of its own. Null removes them all. */
  perGroup?: GroupLimitChanges | null;
}

const MAX_SHOWN = 1000;

export const limitChanges = is.strict({ ...limitFields, perGroup: z.nullish(groupLimitChanges) });

/** The type of `ledger.queues`. */
export class Queues {
  readonly #store: Store;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /**
   * Every queue of every partition, with a prefix that tells those of one name apart.
   * @internal
   */
  async inBullMq(): Promise<{ queue: BullMqQueue; prefix: string }[]> {
    const { partitions } = this.#store;
    const all = partitions.map(async (partition) => {
      const names = await readQueueNames(partition, MAX_SHOWN);
      const prefix = partitions.length > 1 ? `${partition.index}/` : '';
      const queues = [...new Set([DEFAULT_QUEUE, ...names.sort()])].map((name) =>
        partition.queues.get(name),
      );
      return (await Promise.all(queues)).map((queue) => ({ queue, prefix }));
    });
    return (await Promise.all(all)).flat();
  }

  /** Changes a queue's limits, and resolves to those now in force. Its own hold in each partition. */
  async limits(
    name: string,
    changes: QueueLimitChanges = {},
  ): Promise<QueueLimits & { perGroup?: GroupLimits; partitions: number }> {
    within(['queue'], () => is.parse(is.queueName, name));
    const { perGroup: forGroups, ...checked } = is.parse(limitChanges, changes);
    const { home, partitions, logger } = this.#store;
    for (const { queues } of partitions.slice(1)) await queues.limit(name, checked);
    if (partitions.length > 1 && (checked.concurrency ?? checked.rateLimit))
      logger.warn(
        { queue: name },
        `these limits hold in each of the ${partitions.length} partitions`,
      );
    const own = await home.queues.limit(name, checked);
    const perGroup = await limitGroups(this.#store, name, forGroups);
    warnOfPartitions(this.#store, { queue: name }, forGroups);
    return { ...own, ...(perGroup && { perGroup }), partitions: partitions.length };
  }
}
