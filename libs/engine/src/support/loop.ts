import { type Logger, messageOf } from '#core';
import { backoffMs, isRedisFault } from '#redis';

const STALL_MS = 10_000;
const STUCK_MS = 60_000;

/** Repeats a step until stopped. Each step says how long to wait, and no error ends the loop. */
export class Loop {
  readonly #done: Promise<void>;
  #stopped = false;
  #woken = false;
  #interrupt: (() => void) | undefined;
  #succeededAt = -Infinity;
  #turnedAt = performance.now();
  #fault: string | undefined;
  #failures = 0;

  constructor(
    private readonly name: string,
    private readonly logger: Logger,
    private readonly step: () => Promise<number>,
  ) {
    this.#done = Promise.resolve().then(() => this.#run());
  }

  /** Whether the latest step succeeded, and not long ago. */
  get progressing(): boolean {
    return !this.#stopped && performance.now() - this.#succeededAt < STALL_MS;
  }

  /** Whether steps still end, well or badly. If not, only a restart will help. */
  get turning(): boolean {
    return this.#stopped || performance.now() - this.#turnedAt < STUCK_MS;
  }

  /** Takes the next step as soon as the present one ends. */
  wake(): void {
    this.#woken = true;
    this.#interrupt?.();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.wake();
    await this.#done;
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      this.#woken = false;
      this.#turnedAt = performance.now();
      await this.#rest(await this.#tryStep());
    }
  }

  async #tryStep(): Promise<number> {
    try {
      const wait = await this.step();
      this.#succeededAt = performance.now();
      this.#fault = undefined;
      this.#failures = 0;
      return wait;
    } catch (error) {
      const fault = messageOf(error);
      // The connection reports a fault of Redis once, for all loops.
      if (fault !== this.#fault && !isRedisFault(error)) {
        this.logger.error({}, `the ${this.name} cannot go on: ${fault}; retrying`);
      }
      this.#succeededAt = -Infinity;
      this.#fault = fault;
      // A step that waited for the connection has done part of its waiting.
      return Math.max(backoffMs(++this.#failures) - (performance.now() - this.#turnedAt), 0);
    }
  }

  #rest(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#woken ? 0 : ms);
      this.#interrupt = (): void => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
