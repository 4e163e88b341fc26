import type { StopCause } from '#core';

export const STOP_MESSAGES: Record<StopCause, string> = {
  DeadlineExceeded: 'the run has passed its deadline',
  Timeout: 'the attempt has passed its timeout',
  OOMKilled: 'the attempt has passed its memory limit',
  WorkerLost: 'the worker has lost its lease on the run',
  Shutdown: 'the worker is shutting down',
  RunFailed: 'another completion has failed the run',
  Cancelled: 'the run was cancelled',
  Replaced: 'a newer run replaces this one',
};

const STOP = Symbol('stop');

// One getter for all: V8 would keep whatever a getter of each object's own holds until a full collection.
const SIGNAL = {
  enumerable: true,
  configurable: true,
  get(this: { [STOP]: Stop }): AbortSignal {
    return this[STOP].signal;
  },
  set(this: object, value: AbortSignal): void {
    Object.defineProperty(this, 'signal', { value, writable: true });
  },
};

/** An order to stop. Its AbortSignal is made on demand, as one costs more than a short attempt. */
export class Stop {
  cause: StopCause | undefined;
  #controller: AbortController | undefined;
  #listeners: ((cause: StopCause) => void)[] = [];

  get signal(): AbortSignal {
    if (!this.#controller) {
      const controller = (this.#controller = new AbortController());
      this.onOrder((code) => {
        controller.abort(
          Object.assign(new Error(STOP_MESSAGES[code]), { name: 'AbortError', code }),
        );
      });
    }
    return this.#controller.signal;
  }

  get ordered(): Promise<StopCause> {
    return new Promise((resolve) => this.onOrder(resolve));
  }

  /** Gives an object a `signal` property, still without making the signal. */
  lendSignal<T extends object>(object: T): T & { signal: AbortSignal } {
    Object.defineProperty(object, STOP, { value: this });
    return Object.defineProperty(object, 'signal', SIGNAL) as T & { signal: AbortSignal };
  }

  /** Only the first order counts. */
  order(cause: StopCause): void {
    if (this.cause) return;
    this.cause = cause;
    for (const listener of this.#listeners) listener(cause);
  }

  /** Calls the listener at once if the order has been given. */
  onOrder(listener: (cause: StopCause) => void): void {
    if (this.cause) listener(this.cause);
    else this.#listeners.push(listener);
  }

  throwIfOrdered(): void {
    if (this.cause) throw this.signal.reason;
  }
}
