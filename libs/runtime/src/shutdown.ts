import { type Logger, SECOND } from '#core';
import { describeThrown } from '#engine';

/** The requests to stop that this process has had: the first to drain, the second to hurry. */
export class Shutdown {
  readonly #requested = new AbortController();
  readonly #hurried = new AbortController();
  readonly requested: AbortSignal = this.#requested.signal;
  readonly hurried: AbortSignal = this.#hurried.signal;
  /** The error that nothing caught, if that is why the process is stopping. */
  fault: Error | undefined;
  #requestedAt = Infinity;

  constructor(logger: Logger, onHangUp?: () => void) {
    const stop = (): void => this.#onSignal();
    process
      .on('SIGTERM', stop)
      .on('SIGINT', stop)
      .on('SIGHUP', onHangUp ?? stop);
    // After SIGHUP the terminal is gone, and the drain must go on without it.
    process.stderr.on('error', () => undefined);
    // Most likely an inline handler's stray promise. The other attempts should not pay for it.
    process.on('uncaughtException', (thrown: unknown) => {
      const error = describeThrown(thrown);
      this.fault ??= Object.assign(new Error(error), { stack: error });
      logger.error({ error }, 'an error was not caught, so this process will stop');
      this.#requested.abort();
    });
  }

  #onSignal(): void {
    // Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
    if (performance.now() - this.#requestedAt > SECOND) this.#hurried.abort();
    this.#requestedAt = Math.min(this.#requestedAt, performance.now());
    this.#requested.abort();
  }
}
