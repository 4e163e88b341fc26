import { SECOND } from '#core';

/** The requests to stop that this process has had: the first to drain, the second to hurry. */
export class Shutdown {
  readonly #requested = new AbortController();
  readonly #hurried = new AbortController();
  readonly requested: AbortSignal = this.#requested.signal;
  readonly hurried: AbortSignal = this.#hurried.signal;
  #requestedAt = Infinity;

  constructor() {
    for (const signal of ['SIGTERM', 'SIGINT'])
      process.on(signal, () => {
        this.#onSignal();
      });
  }

  #onSignal(): void {
    // Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
    if (performance.now() - this.#requestedAt > SECOND) this.#hurried.abort();
    this.#requestedAt = Math.min(this.#requestedAt, performance.now());
    this.#requested.abort();
  }
}
