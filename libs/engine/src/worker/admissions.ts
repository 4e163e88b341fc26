import { type Amounts, RESOURCE_NAMES } from '#core';
import {
  admit,
  type Delivery,
  type Grant,
  groupBy,
  type Partition,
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
  readonly #batcher = new Batcher((requests: [Partition, Delivery][]) => this.#sendAll(requests));
  readonly #granted = new Set<Grant>();
  readonly #awaitingProcess = new Set<Grant>();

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

  async ask(partition: Partition, delivery: Delivery): Promise<Verdict> {
    const answer = await this.#batcher.ask([partition, delivery]);
    if (answer instanceof Error) throw answer;
    return answer;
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

  /** One partition's failure must not lose what another has granted. */
  async #sendAll(requests: [Partition, Delivery][]): Promise<(Verdict | Error)[]> {
    const answers: (Verdict | Error)[] = [];
    for (const [partition, own] of groupBy([...requests.entries()], ([, [one]]) => one)) {
      const verdicts = await this.#send(
        partition,
        own.map(([, [, delivery]]) => delivery),
      ).catch((error: unknown) => error as Error);
      for (const [position, [index]] of own.entries())
        answers[index] = verdicts instanceof Error ? verdicts : (verdicts[position] as Verdict);
    }
    return answers;
  }

  async #send(partition: Partition, deliveries: Delivery[]): Promise<Verdict[]> {
    const processes = (this.pool?.idle ?? 0) - this.#awaitingProcess.size;
    const verdicts = await admit(partition, this.profile, deliveries, {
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
