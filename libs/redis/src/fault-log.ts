import type { Logger } from '#core';
import { LONGEST_WAIT_MS } from './backoff.js';
import type { RedisFault } from './faults.js';

// A server that refuses writes still answers reads, so one success does not show that a fault is
// over. It is over once everything that retries has had its turn, and none has met it again.
const QUIET_MS = 2 * LONGEST_WAIT_MS;

/** Logs one line for each cause of an outage, however many calls meet it, and one when it has ended. */
export class FaultLog {
  readonly #causes = new Set<string>();
  #lastsUntil = 0;

  constructor(
    private readonly logger: Logger,
    private readonly server: string,
  ) {}

  /** No command can succeed during this fault. */
  disconnected(fault: RedisFault, cause: string): void {
    this.#log(cause, `${fault.message}; retrying`);
  }

  /** Some commands may succeed during this fault. */
  refused(fault: RedisFault): void {
    this.#lastsUntil = performance.now() + QUIET_MS;
    this.#log(fault.kind, fault.message);
  }

  succeeded(): void {
    if (this.#causes.size === 0 || performance.now() < this.#lastsUntil) return;
    this.#causes.clear();
    this.logger.info({ redis: this.server }, 'connected to Redis');
  }

  #log(cause: string, message: string): void {
    if (!this.#causes.has(cause)) this.logger.warn({}, message);
    this.#causes.add(cause);
  }
}
