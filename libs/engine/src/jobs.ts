import type { Store } from '#redis';
import { type FailureQuery, type Failures, gatherFailures } from './operations/failures.js';
import { type JobStats, scanStats, type StatsQuery } from './operations/stats.js';

/** The type of `ledger.jobs`. */
export class Jobs {
  readonly #store: Store;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /**
   * Resolves to the statistics of each job that has had an outcome, in the order of their names.
   * They cover the last 30 days, however history has been trimmed.
   */
  async stats(query: StatsQuery = {}): Promise<JobStats[]> {
    const all: JobStats[] = [];
    for await (const one of this.scanStats(query)) all.push(one);
    return all;
  }

  /** Like `stats`, but it yields one job at a time. */
  scanStats(query: StatsQuery = {}): AsyncGenerator<JobStats, void> {
    return scanStats(this.#store, query);
  }

  /** Gathers the newest failed runs that history holds by their errors, the commonest first. */
  async failures(query: FailureQuery = {}): Promise<Failures> {
    return gatherFailures(this.#store, query);
  }
}
