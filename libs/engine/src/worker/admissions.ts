import { type Amounts, RESOURCE_NAMES } from '#core';
import {
  admit,
  type Delivery,
  type Grant,
  type Store,
  type Verdict,
  type WorkerProfile,
} from '#redis';
import type { ProcessPool } from '../processes/pool.js';
import { Batcher } from '../support/batcher.js';

/**
 * Asks the ledger whether delivered jobs may start, and keeps account of what the granted ones use.
 * Batches go one at a time, so the same capacity is never offered twice.
 */
export class Admissions {
  readonly #batcher = new Batcher((deliveries: Delivery[]) => this.#send(deliveries));
  readonly #granted = new Set<Grant>();
  readonly #awaitingProcess = new Set<Grant>();

  constructor(
    private readonly store: Store,
    private readonly profile: WorkerProfile,
    private readonly pool: ProcessPool | undefined,
  ) {}

  /** What is left of the worker's capacity. */
  get free(): Amounts {
    const free = { ...this.profile.capacity };
    for (const name of RESOURCE_NAMES) {
      if (free[name] === undefined) continue;
      for (const { requests } of this.#granted) free[name] -= requests[name] ?? 0;
    }
    return free;
  }

  ask(delivery: Delivery): Promise<Verdict> {
    return this.#batcher.ask(delivery);
  }

  /** Runs a granted attempt, which takes its process at once and gives back its share at the end. */
  async use<T>(grant: Grant, attempt: () => Promise<T>): Promise<T> {
    this.#awaitingProcess.delete(grant);
    try {
      return await attempt();
    } finally {
      this.#granted.delete(grant);
    }
  }

  async #send(deliveries: Delivery[]): Promise<Verdict[]> {
    const processes = (this.pool?.idle ?? 0) - this.#awaitingProcess.size;
    const verdicts = await admit(this.store, this.profile, deliveries, {
      free: this.free,
      processes,
    });
    for (const verdict of verdicts) {
      if (verdict.verdict !== 'start') continue;
      this.#granted.add(verdict);
      if (verdict.isolated) this.#awaitingProcess.add(verdict);
    }
    return verdicts;
  }
}
