import pLimit, { type LimitFunction } from 'p-limit';

// A job from one partition should not wait here for long behind those of another.
const SHARED_PATIENCE_MS = 1000;

/**
 * A worker's concurrency on one queue. BullMQ's own limit counts neither the jobs that a consumer
 * fetches nor those of other partitions.
 */
export class Slots {
  readonly #limit: LimitFunction;

  constructor(
    readonly size: number,
    private readonly shared: boolean,
  ) {
    this.#limit = pLimit(size);
  }

  get free(): number {
    return this.size - this.#limit.activeCount - this.#limit.pendingCount;
  }

  /** Does the work in a slot. Resolves to nothing if the job is better left to another worker. */
  use<T>(work: () => Promise<T>): Promise<T | undefined> {
    if (!this.shared || this.free > 0) return this.#limit(work);
    return new Promise((resolve, reject) => {
      let waiting = true;
      const timer = setTimeout(() => {
        waiting = false;
        resolve(undefined);
      }, SHARED_PATIENCE_MS);
      this.#limit(async () => {
        clearTimeout(timer);
        if (waiting) resolve(await work());
      }).catch(reject);
    });
  }
}
