import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import {
  CronledgerError,
  invalid,
  is,
  isJob,
  type Job,
  type LogLine,
  plainText,
  quote,
  type Run,
  type RunEvent,
  type Step,
  toJob,
  validateResult,
  within,
} from '#core';
import {
  cancelRun,
  findRuns,
  readOutput,
  readRun,
  readRunByKey,
  readRunPage,
  readSteps,
  type RunPage,
  scanRuns,
  type Store,
  toStep,
} from '#redis';
import type { Caller } from '../caller.js';
import { explainRun, type Explanation } from '../explain/explain.js';
import { explainOptions } from '../explain/formatter.js';
import { withRelay } from '../relay.js';
import { type BulkOptions, signalOption } from './bulk.js';
import { cancelAll, type CancelReport } from './cancel-all.js';
import { type Child, firstChildren } from './children.js';
import { key as enqueueKey } from './enqueue.js';
import { checkQuery, type RunQuery } from './query.js';
import type { Results } from './results.js';
import { type RetryAllOptions, retryInSteps, type RetryReport } from './retry-all.js';
import { noSuchRun, type Retried, retry, retryOneOptions, type RetryOptions } from './retry.js';
import { send, type SendOptions, type Sent } from './send.js';
import { subscribe, type Subscription } from './subscription.js';

/** The options of `runs.logs`. */
export interface LogOptions {
  /** Go on until the run and all its attempts have ended. */
  follow?: boolean;
  /** Give each line as a terminal would leave it, without colours or what a carriage return overwrote. */
  plain?: boolean;
  /** Stops following. */
  signal?: AbortSignal;
}

/** The options of `runs.result`. */
export interface ResultOptions {
  /** How long to wait: a duration such as `30s`, or milliseconds. Without it, there is no limit. */
  timeout?: string | number;
  /** Stops waiting. The run goes on. */
  signal?: AbortSignal;
}

const FOLLOW_MS = 200;

const resultOptions = is.strict({
  timeout: z.optional(is.duration),
  signal: signalOption,
});

/** The type of `ledger.runs`. */
export class Runs {
  readonly #store: Store;
  readonly #results: Results;
  readonly #caller: Caller;
  readonly #subscriptions: Set<Subscription>;

  /** @internal */
  constructor(store: Store, results: Results, subscriptions: Set<Subscription>, caller: Caller) {
    this.#store = store;
    this.#results = results;
    this.#subscriptions = subscriptions;
    this.#caller = caller;
  }

  /** Resolves to a run, or to null if there is no such run or history no longer holds it. */
  async get(id: string): Promise<Run | null> {
    return (await readRun(this.#store, is.parse(is.text, id))) ?? null;
  }

  /** Resolves to the run that holds an enqueue key, or to null if the key is free or history no longer holds its run. */
  async byKey(job: Job | string, key: string): Promise<Run | null> {
    const checked = within(['key'], () => is.parse(enqueueKey, key));
    return (await readRunByKey(this.#store, toJob(job).name, checked)) ?? null;
  }

  /** Resolves to one page of runs, newest first by `scheduledAt`. */
  async list(query: RunQuery = {}): Promise<Run[]> {
    const { filter, limit = 100, after } = checkQuery(query);
    return findRuns(this.#store, { ...filter, limit, after });
  }

  /**
   * What `list` would begin with, as far as it is among the first `examine` candidates of each partition.
   * @internal
   */
  async page(query: RunQuery, examine: number): Promise<RunPage> {
    const { filter, limit = 100, after } = checkQuery(query);
    return readRunPage(this.#store, { ...filter, limit, after }, examine);
  }

  /** What `list` gives, one run at a time, so that large payloads need not all be in memory at once. */
  async *scan(query: RunQuery = {}): AsyncGenerator<Run, void> {
    const { filter, limit = Infinity, after } = checkQuery(query);
    yield* scanRuns(this.#store, { ...filter, limit, after });
  }

  /**
   * Waits for a run to end, and resolves to what its handler returned. Rejects with `JobFailed` if
   * it did not succeed, and with `Timeout` if it has not ended in time.
   */
  result(id: string, options?: ResultOptions): Promise<unknown>;
  /** The same for a run of this job, with the job's type. A job that has a `result` schema parses the result with it. */
  result<Result>(
    job: Job<unknown, unknown, Result>,
    id: string,
    options?: ResultOptions,
  ): Promise<Result>;
  async result(first: Job | string, second?: unknown, third?: unknown): Promise<unknown> {
    if (!isJob(first)) return this.awaitResult(first, second);
    return validateResult(first.resultSchema, await this.awaitResult(second as string, third));
  }

  /** @internal */
  async awaitResult(id: string, options: unknown = {}): Promise<unknown> {
    const { timeout, signal } = is.parse(resultOptions, options);
    return this.#results.of(is.parse(is.text, id), timeout, signal);
  }

  /** Tells the listener of every change in any run's state, in order, from when this resolves. */
  async subscribe(listener: (event: RunEvent) => unknown): Promise<Subscription> {
    if (typeof listener !== 'function')
      throw invalid(`expected a function, got ${quote(listener)}`);
    const subscription = await subscribe(this.#store, listener);
    const stop = (): Promise<void> => {
      this.#subscriptions.delete(subscription);
      return subscription.stop();
    };
    this.#subscriptions.add(subscription);
    return { stop, [Symbol.asyncDispose]: stop };
  }

  /** Resolves to the steps that a run has stored and the waits that it has begun, in the order in which they began. */
  async steps(id: string): Promise<Step[]> {
    const steps = await readSteps(this.#store, is.parse(is.text, id));
    if (!steps) throw noSuchRun(id);
    return steps.map(toStep);
  }

  /**
   * The first few children, for a picture of the run. Unlike the filter `parent`, it searches nothing.
   * @internal
   */
  async firstChildren(id: string): Promise<Child[]> {
    return firstChildren(this.#store, is.parse(is.text, id));
  }

  /** Sends a message to an unfinished run. It is kept until the handler's `receive` takes it. */
  async send(id: string, name: string, data?: unknown, options: SendOptions = {}): Promise<Sent> {
    return send(this.#store, is.parse(is.text, id), { name, data, options });
  }

  /** Says what became of a run, or what it waits for. */
  async explain(id: string, options: { timeZone?: string } = {}): Promise<Explanation> {
    const { timeZone } = is.parse(explainOptions, options);
    return explainRun(this.#store, await this.require(id), this.#caller, timeZone);
  }

  /** Ends a run as `cancelled`. A running attempt is told to stop within a second. */
  async cancel(id: string): Promise<void> {
    const cancel = (): Promise<boolean> =>
      cancelRun(this.#store, is.parse(is.text, id), this.#caller.name);
    if (await withRelay(this.#store, cancel)) return;
    const { state } = await this.require(id);
    throw new CronledgerError(
      'WrongState',
      `cannot cancel ${quote(id)}: it has already ended as ${state}`,
    );
  }

  /** Makes a new run with the same work, `scheduledAt` and `idempotencyKey`. */
  async retry(id: string, options: RetryOptions = {}): Promise<Retried> {
    return retry(
      this.#store,
      await this.require(id),
      is.parse(retryOneOptions, options),
      this.#caller,
    );
  }

  /** Retries every run that matches, oldest first, and each piece of work only once. `state` is `failed` by default. */
  retryAll(query: RunQuery, options?: RetryAllOptions & { dryRun?: false }): Promise<RetryReport>;
  /** With `dryRun`, it reports what it would retry, and makes no run. */
  retryAll(query: RunQuery, options: RetryAllOptions): Promise<RetryReport<string | null>>;
  async retryAll(query: RunQuery, options?: RetryAllOptions): Promise<RetryReport<string | null>> {
    const report: RetryReport<string | null> = { retried: [], refused: [] };
    for await (const { retried, refused } of this.retryInSteps(query, options)) {
      report.retried.push(...retried);
      report.refused.push(...refused);
    }
    return report;
  }

  /** Does what `retryAll` does, and yields a report of each step, so that the whole report need not be in memory. */
  retryInSteps(
    query: RunQuery,
    options: RetryAllOptions = {},
  ): AsyncGenerator<RetryReport<string | null>, void> {
    return retryInSteps(this.#store, query, options, this.#caller);
  }

  /**
   * Cancels every unfinished run that matches. It needs at least one filter, and leaves a schedule's
   * runs that are not yet due alone unless `state` is `scheduled`.
   */
  cancelAll(query: RunQuery, options: BulkOptions = {}): Promise<CancelReport> {
    return withRelay(this.#store, () => cancelAll(this.#store, query, options, this.#caller));
  }

  /** Yields the lines of output that the run's attempts have kept. */
  async *logs(id: string, { follow, plain, signal }: LogOptions = {}): AsyncGenerator<LogLine> {
    const after: Record<number, number> = {};
    let output = await readOutput(this.#store, is.parse(is.text, id), after);
    if (!output) throw noSuchRun(id);
    while (output) {
      for (const line of output.lines) {
        after[line.attempt] = line.line;
        yield plain ? { ...line, text: plainText(line.text) } : line;
      }
      if (!follow || output.ended) return;
      await sleep(FOLLOW_MS, undefined, { signal });
      output = await readOutput(this.#store, id, after);
    }
  }

  /** @internal */
  async require(id: string): Promise<Run> {
    const run = await this.get(id);
    if (!run) throw noSuchRun(id);
    return run;
  }
}
