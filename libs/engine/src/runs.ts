import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import {
  CronledgerError,
  hasLabels,
  is,
  labels,
  type LogLine,
  quote,
  type Run,
  RUN_STATES,
  type RunState,
} from '#core';
import { cancelRun, findRuns, readOutput, readRun, type Store } from '#redis';
import { noSuchRun, type Retried, retry, type RetryOptions } from './retry.js';

export interface RunQuery {
  schedule?: string;
  state?: RunState;
  /** Only runs with all of these labels. */
  labels?: Record<string, string>;
  /** 100 by default. */
  limit?: number;
}

export interface RetryReport {
  retried: Retried[];
  refused: { id: string; message: string }[];
}

export interface LogOptions {
  /** Go on until the run and all its attempts have ended. */
  follow?: boolean;
  signal?: AbortSignal;
}

const MAX_LISTED = 1_000_000;
const FOLLOW_MS = 200;

const retryOptions = is.strict({ force: z.optional(is.flag) });

const runQuery = is.strict({
  schedule: z.optional(is.name),
  state: z.optional(is.oneOf(RUN_STATES)),
  labels: z.optional(labels),
  limit: z.optional(is.wholeNumber(1, MAX_LISTED)),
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

  /** Ends a run as `cancelled`. A running attempt is told to stop within a second. */
  async cancel(id: string): Promise<void> {
    if (await cancelRun(this.#store, is.parse(is.text, id))) return;
    const { state } = await this.#require(id);
    throw new CronledgerError(
      'WrongState',
      `cannot cancel ${quote(id)}: it has already ended as ${state}`,
    );
  }

  /** Makes a new run with the same work, `scheduledAt` and `idempotencyKey`. */
  async retry(id: string, options: RetryOptions = {}): Promise<Retried> {
    return retry(this.#store, await this.#require(id), is.parse(retryOptions, options));
  }

  /** Retries every run that matches, oldest first, and each piece of work only once. */
  async retryAll(query: RunQuery, options: RetryOptions = {}): Promise<RetryReport> {
    const checked = is.parse(retryOptions, options);
    const runs = await this.list({ ...query, limit: query.limit ?? MAX_LISTED });
    const report: RetryReport = { retried: [], refused: [] };
    for (const run of new Map(runs.reverse().map((one) => [one.idempotencyKey, one])).values()) {
      try {
        report.retried.push(await retry(this.#store, run, checked));
      } catch (error) {
        if (!(error instanceof CronledgerError) || !['WrongState', 'NotFound'].includes(error.code))
          throw error;
        report.refused.push({ id: run.id, message: error.message });
      }
    }
    return report;
  }

  /** The output that the run's attempts have kept. */
  async *logs(id: string, { follow, signal }: LogOptions = {}): AsyncGenerator<LogLine> {
    const after: Record<number, number> = {};
    let output = await readOutput(this.#store, is.parse(is.text, id), after);
    if (!output) throw noSuchRun(id);
    while (output) {
      for (const line of output.lines) {
        after[line.attempt] = line.line;
        yield line;
      }
      if (!follow || output.ended) return;
      await sleep(FOLLOW_MS, undefined, { signal });
      output = await readOutput(this.#store, id, after);
    }
  }

  async #require(id: string): Promise<Run> {
    const run = await this.get(id);
    if (!run) throw noSuchRun(id);
    return run;
  }
}
