import pLimit from 'p-limit';
import { type Amounts, RESOURCE_NAMES } from '#core';
import {
  admit,
  type Delivery,
  type Grant,
  type Partition,
  type Verdict,
  type WorkerProfile,
} from '#redis';
import type { ProcessPool } from '../processes/pool.js';

/** Asks the ledger whether delivered jobs may start, and keeps account of what the granted ones use. */
export class Admissions {
  readonly #granted = new Set<Grant>();
  readonly #awaitingProcess = new Set<Grant>();
  readonly #inTurn = pLimit(1);

  constructor(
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

  /** Whether requests go one at a time, so that no capacity or warm process is offered twice. */
  get serial(): boolean {
    return this.profile.capacity !== undefined || this.pool !== undefined;
  }

  ask(partition: Partition, deliveries: Delivery[]): Promise<Verdict[]> {
    return this.serial
      ? this.#inTurn(() => this.#send(partition, deliveries))
      : this.#send(partition, deliveries);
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

  async #send(partition: Partition, deliveries: Delivery[]): Promise<Verdict[]> {
    const processes = (this.pool?.idle ?? 0) - this.#awaitingProcess.size;
    const verdicts = await admit(partition, this.profile, deliveries, {
      free: this.free,
      processes,
    });
    for (const verdict of verdicts) {
      if (verdict.verdict !== 'start') continue;
      if (this.profile.capacity) this.#granted.add(verdict);
      if (verdict.isolated) this.#awaitingProcess.add(verdict);
    }
    return verdicts;
  }
}
