import { batches, CronledgerError, isUnavailable, quote } from '#core';
import { awaitRuns, type Ending, type Store } from '#redis';
import { Loop } from '../support/loop.js';
import { after } from '../support/timer.js';
import { noSuchRun } from './retry.js';

interface Waiter {
  id: string;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

// A short run is heard of quickly, and a long one costs little.
const POLL_MS = { first: 2, growth: 1.3, longest: 200 };

/** Waits for runs to end, with one poll for all of them. An outage is waited out. */
export class Results {
  readonly #waiters = new Set<Waiter>();
  #loop: Loop | undefined;
  #rest = 0;

  constructor(private readonly store: Store) {}

  async of(
    id: string,
    timeoutMs: number | undefined,
    signal: AbortSignal | undefined,
  ): Promise<unknown> {
    signal?.throwIfAborted();
    let waiter!: Waiter;
    const result = new Promise((resolve, reject) => (waiter = { id, resolve, reject }));
    const abort = (): void => waiter.reject(signal?.reason);
    // A last look, so that it is not said to be unfinished when it is only that Redis is away.
    const late = (): void => {
      awaitRuns(this.store, [id]).then(([ending = 'open']) => {
        settle(waiter, ending);
        waiter.reject(new CronledgerError('Timeout', `${quote(id)} has not ended yet; it goes on`));
      }, waiter.reject);
    };
    const cancel = timeoutMs === undefined ? undefined : after(timeoutMs, late);
    signal?.addEventListener('abort', abort);
    this.#waiters.add(waiter);
    this.#rest = POLL_MS.first;
    (this.#loop ??= new Loop('wait for results', this.store.logger, () => this.#poll())).wake();
    try {
      return await result;
    } finally {
      cancel?.();
      signal?.removeEventListener('abort', abort);
      this.#waiters.delete(waiter);
      if (this.#waiters.size === 0) this.#idle();
    }
  }

  /** Takes a last look, as a worker that has just drained may have ended some. */
  async close(): Promise<void> {
    await this.#poll().catch(() => undefined);
    for (const { reject } of this.#waiters)
      reject(new CronledgerError('Closed', 'this ledger has been closed'));
  }

  #idle(): void {
    void this.#loop?.stop();
    this.#loop = undefined;
  }

  async #poll(): Promise<number> {
    for (const waiters of batches([...this.#waiters], 500)) {
      try {
        const endings = await awaitRuns(
          this.store,
          waiters.map(({ id }) => id),
        );
        for (const [index, waiter] of waiters.entries()) settle(waiter, endings[index] ?? 'open');
      } catch (error) {
        if (isUnavailable(error)) throw error;
        for (const { reject } of waiters) reject(error);
      }
    }
    return (this.#rest = Math.min(this.#rest * POLL_MS.growth, POLL_MS.longest));
  }
}

function settle({ id, resolve, reject }: Waiter, ending: Ending): void {
  if (ending === 'open') return;
  if (ending === 'missing') reject(noSuchRun(id));
  else if (ending.resultDropped)
    reject(
      new CronledgerError(
        'ResultNotKept',
        `${quote(id)} succeeded, but its result was not JSON of at most 64 KiB`,
      ),
    );
  else if (ending.state === 'succeeded') resolve(JSON.parse(ending.result ?? 'null'));
  else {
    const { state, reason = null, error } = ending;
    const message = [`${quote(id)} ${state}`, reason, error].filter(Boolean).join(': ');
    reject(Object.assign(new CronledgerError('JobFailed', message), { state, reason }));
  }
}
