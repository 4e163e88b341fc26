// A job from one partition should not wait here for long behind those of another.
const SHARED_PATIENCE_MS = 1000;

/**
 * A worker's concurrency on one queue. BullMQ's own limit counts neither the jobs that a consumer
 * fetches nor those of other partitions.
 */
export class Slots {
  readonly #waiting: (() => void)[] = [];
  #used = 0;

  constructor(
    readonly size: number,
    private readonly shared: boolean,
  ) {}

  get free(): number {
    return this.size - this.#used - this.#waiting.length;
  }

  /** Does the work in a slot. Resolves to nothing if the job is better left to another worker. */
  async use<T>(work: () => Promise<T> | undefined): Promise<T | undefined> {
    if (this.#used < this.size) this.#used++;
    else if (!(await this.#inherit())) return undefined;
    try {
      return await work();
    } finally {
      const heir = this.#waiting.shift();
      if (heir) heir();
      else this.#used--;
    }
  }

  /** Resolves to whether a slot was handed on in time. */
  #inherit(): Promise<boolean> {
    return new Promise((resolve) => {
      const heir = (): void => {
        clearTimeout(timer);
        resolve(true);
      };
      const giveUp = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(heir), 1);
        resolve(false);
      };
      const timer = this.shared ? setTimeout(giveUp, SHARED_PATIENCE_MS) : undefined;
      this.#waiting.push(heir);
    });
  }
}
