import { z } from 'zod';
import { DEFAULT_QUEUE, is } from '#core';
import {
  type BullMqQueue,
  limitGroups,
  noteLimitsChanged,
  pauseQueue,
  readQueueLoads,
  readQueueNames,
  type Store,
} from '#redis';
import { checkQueue, type GroupLimitChanges, groupLimitChanges, limitFields } from './groups.js';
import { listProcesses, type ProcessStatus } from './operations/presence.js';
import {
  type QueueSettings,
  type QueueStatus,
  toQueueStatuses,
} from './operations/queue-status.js';
import { noticesOfQueueLimits } from './partition-notices.js';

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

  /** Resolves to the queues that have runs, settings or a live worker, in the order of their names. */
  async list(): Promise<QueueStatus[]> {
    const [processes, ...stored] = await Promise.all([
      listProcesses(this.#store),
      ...this.#store.partitions.map((partition) => readQueueNames(partition)),
    ]);
    const served = processes.flatMap((one) => (one.role === 'worker' ? one.queues : []));
    return this.#describe([...new Set([...stored.flat(), ...served])], processes);
  }

  /** Resolves to one queue. A queue needs no setting up, so any name has a status. */
  async get(name: string): Promise<QueueStatus> {
    checkQueue(name);
    const [status] = await this.#describe([name], await listProcesses(this.#store));
    return status as QueueStatus;
  }

  /** Lets none of the queue's runs start, until it is resumed. Attempts that are under way go on. */
  async pause(name: string): Promise<QueueStatus> {
    return this.#setPaused(name, true);
  }

  /** Ends a pause, whether it was made here or through BullMQ, and any hold on the queue. */
  async resume(name: string): Promise<QueueStatus> {
    return this.#setPaused(name, false);
  }

  /** Changes a queue's limits, and resolves to those now in force. Its own hold in each partition. */
  async limits(name: string, changes: QueueLimitChanges = {}): Promise<QueueSettings> {
    checkQueue(name);
    const { perGroup: forGroups, ...checked } = is.parse(limitChanges, changes);
    const { home, partitions, logger } = this.#store;
    for (const { queues } of partitions.slice(1)) await queues.limit(name, checked);
    const own = await home.queues.limit(name, checked);
    if (checked.concurrency !== undefined || checked.rateLimit !== undefined)
      await noteLimitsChanged(this.#store, name);
    const perGroup = await limitGroups(this.#store, name, forGroups);
    for (const notice of noticesOfQueueLimits(partitions.length, changes))
      logger.warn({ queue: name }, notice);
    return { ...own, ...(perGroup && { perGroup }), partitions: partitions.length };
  }

  async #setPaused(name: string, paused: boolean): Promise<QueueStatus> {
    checkQueue(name);
    await pauseQueue(this.#store, name, paused);
    return this.get(name);
  }

  async #describe(names: string[], processes: ProcessStatus[]): Promise<QueueStatus[]> {
    const { now, loads } = await readQueueLoads(this.#store, names);
    return toQueueStatuses(loads, { now, partitions: this.#store.partitions.length, processes });
  }
}
