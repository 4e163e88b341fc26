import type { Queue } from 'bullmq';
import type { Connection } from '../connection.js';

/** BullMQ's limits on a queue, across all workers. Null is no limit. */
export interface QueueLimits {
  /** How many attempts may be under way at once. */
  concurrency: number | null;
  /** At most `max` attempts start in each `duration` of milliseconds. */
  rateLimit: { max: number; duration: number } | null;
}

export type BullMqQueue = Queue;

/** BullMQ's own objects for a partition's queues, for its limits and its dashboards. */
export class Queues {
  readonly #queues = new Map<string, Queue>();

  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
  ) {}

  /** Sets the limits that are given, and returns all of them. */
  async limit(
    name: string,
    { concurrency, rateLimit }: Partial<QueueLimits>,
  ): Promise<QueueLimits> {
    const queue = await this.get(name);
    return this.connection.send(async () => {
      if (concurrency) await queue.setGlobalConcurrency(concurrency);
      else if (concurrency === null) await queue.removeGlobalConcurrency();
      if (rateLimit) await queue.setGlobalRateLimit(rateLimit.max, rateLimit.duration);
      else if (rateLimit === null) await queue.removeGlobalRateLimit();
      const { concurrency: atOnce, max, duration } = await queue.getMeta();
      return { concurrency: atOnce ?? null, rateLimit: max && duration ? { max, duration } : null };
    });
  }

  async resume(name: string): Promise<void> {
    const queue = await this.get(name);
    await this.connection.send(() => queue.resume());
  }

  async get(name: string): Promise<Queue> {
    // Loaded late: enqueueing and reading do without BullMQ, which is slow to load.
    const { Queue } = await import('bullmq');
    let queue = this.#queues.get(name);
    if (!queue) {
      queue = new Queue(name, {
        connection: this.connection.client,
        prefix: this.prefix,
        // BullMQ never tries its start-up again, so one that failed would break the queue for good.
        skipVersionCheck: true,
        skipWaitingForReady: true,
        // It would leave a key for any name that is asked about.
        skipMetasUpdate: true,
      }).on('error', () => undefined);
      this.#queues.set(name, queue);
    }
    return queue;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }
}
