import { z } from 'zod';
import { is, within } from '#core';
import type { QueueLimits, Store } from '#redis';

/** What is left out stays as it is, and null removes a limit. */
export interface QueueLimitChanges {
  /** Attempts at once, across all workers. */
  concurrency?: number | null;
  /** At most `max` deliveries in each `duration`, such as `1s` or a number of milliseconds. */
  rateLimit?: { max: number; duration: string | number } | null;
}

const count = is.wholeNumber(1, 2 ** 31 - 1);

export const limitChanges = is.strict({
  concurrency: z.nullish(count),
  rateLimit: z.nullish(is.strict({ max: count, duration: is.positiveDuration })),
});

export class Queues {
  readonly #store: Store;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /** Changes BullMQ's global limits on a queue, and resolves to those now in force. */
  async limits(name: string, changes: QueueLimitChanges = {}): Promise<QueueLimits> {
    within(['queue'], () => is.parse(is.queueName, name));
    return this.#store.queues.limit(name, is.parse(limitChanges, changes));
  }
}
