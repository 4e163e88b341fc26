import { z } from 'zod';
import { hasLabels, is, labels, type Run, RUN_STATES, type RunState } from '#core';
import { findRuns, readRun, type Store } from '#redis';

export interface RunQuery {
  schedule?: string;
  state?: RunState;
  /** Only runs with all of these labels. */
  labels?: Record<string, string>;
  /** 100 by default. */
  limit?: number;
}

const runQuery = is.strict({
  schedule: z.optional(is.name),
  state: z.optional(is.oneOf(RUN_STATES)),
  labels: z.optional(labels),
  limit: z.optional(is.wholeNumber(1, 1_000_000)),
});

export class Runs {
  readonly #store: Store;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /** Null if there is no such run, or history no longer holds it. */
  async get(id: string): Promise<Run | null> {
    return (await readRun(this.#store, is.parse(is.text, id))) ?? null;
  }

  /** Newest first, by `scheduledAt`. */
  async list(query: RunQuery = {}): Promise<Run[]> {
    const { labels: wanted, limit = 100, ...filter } = is.parse(runQuery, query);
    const matches = (run: Run): boolean => hasLabels(run.labels, wanted);
    return findRuns(this.#store, { ...filter, matches, limit });
  }
}
