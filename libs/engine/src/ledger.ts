import { CronledgerError, is, type Job, type Schedule, type WorkKind } from '#core';
import {
  type Enqueued,
  enqueueRuns,
  evictionRisk,
  mayNeedClaim,
  readSchedules,
  readSettings,
  Sessions,
  type Store,
} from '#redis';
import { THIS_PROCESS, type Caller, type HttpClient, overHttp } from './caller.js';
import { Groups } from './groups.js';
import { Jobs } from './jobs.js';
import { alertOptions, type AlertOptions, Alerts } from './operations/alerts.js';
import { doctor, type DoctorOptions } from './operations/doctor.js';
import type { Metrics } from './operations/metrics.js';
import { overview, type Overview } from './operations/overview.js';
import { NO_TRACING, type Tracing } from './operations/tracing.js';
import type { Finding } from './operations/diagnostics.js';
import { Producer } from './producer.js';
import { Queues } from './queues.js';
import { removeByName } from './remove.js';
import { type EnqueueOptions, type SizedRequest, toRequest, toRequests } from './runs/enqueue.js';
import { Results } from './runs/results.js';
import { Runs } from './runs/runs.js';
import type { Subscription } from './runs/subscription.js';
import { Declaration } from './schedules/declaration.js';
import { checkDefinitions } from './schedules/definitions.js';
import { AppliedSchedules } from './schedules/applied-schedules.js';
import { missingCapabilities } from './schedules/needs.js';
import { Schedules } from './schedules/schedules.js';
import type { Service } from './service.js';
import { Batcher } from './support/batcher.js';
import type { InputOf, WithPayload } from './typing.js';
import { Windows } from './windows.js';
import { Executors } from './worker/executors.js';
import { type WorkerOptions, type WorkerSettings, workerSettings } from './worker/options.js';
import type { Worker } from './worker/worker.js';

/** A connection to one ledger, and whatever was started on it. Made by `connect`. */
export class Ledger {
  /** Applies, reads and controls schedules. */
  readonly schedules: Schedules;
  /** Reads and controls runs. */
  readonly runs: Runs;
  /** Reads and sets the limits of queues. */
  readonly queues: Queues;
  /** Reads, limits and pauses the groups of a queue. */
  readonly groups: Groups;
  /** Reads the statistics of jobs. */
  readonly jobs: Jobs;
  /** Reads and removes windows. */
  readonly windows: Windows;
  readonly #store: Store;
  readonly #tracing: Tracing;
  readonly #caller: Caller;
  readonly #services = new Set<Service>();
  readonly #subscriptions = new Set<Subscription>();
  readonly #enqueues = new Batcher(
    (requests: SizedRequest[]) => enqueueRuns(this.#store, requests),
    (request) => mayNeedClaim(this.#store, request),
  );
  readonly #results: Results;
  readonly #appliedSchedules: AppliedSchedules;
  #debouncing: Promise<unknown> | undefined;
  #metrics: Promise<Metrics> | undefined;
  #settingsChecked: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(
    store: Store,
    tracing: Tracing = NO_TRACING,
    caller: Caller = THIS_PROCESS,
    appliedSchedules = new AppliedSchedules(store),
  ) {
    this.#store = store;
    this.#tracing = tracing;
    this.#caller = caller;
    this.#results = new Results(store);
    this.#appliedSchedules = appliedSchedules;
    this.schedules = new Schedules(store, appliedSchedules, caller);
    this.runs = new Runs(store, this.#results, this.#subscriptions, caller);
    this.queues = new Queues(store);
    this.groups = new Groups(store);
    this.jobs = new Jobs(store);
    this.windows = new Windows(store, appliedSchedules, caller);
  }

  /**
   * Makes one run of a job. While Redis is unreachable it rejects within 5 s, and the run is not
   * sent later.
   */
  async enqueue<Given extends Job | string>(
    job: Given,
    ...[payload, options]: undefined extends InputOf<Given>
      ? [payload?: InputOf<Given>, options?: EnqueueOptions]
      : [payload: InputOf<Given>, options?: EnqueueOptions]
  ): Promise<Enqueued> {
    let checked = toRequest(job, payload, options);
    if (options?.debounce) {
      // A slow schema must not let an older payload replace a newer one.
      const own = checked;
      checked = Promise.allSettled([this.#debouncing, own]).then(() => own);
      this.#debouncing = checked;
    }
    const request = await checked;
    const [enqueued] = await this.#tracing.enqueue([request], async () => [
      await this.#enqueues.ask(request),
    ]);
    return enqueued as Enqueued;
  }

  /** Makes up to 10,000 runs in one step: all of them, or none. */
  async enqueueMany<Given extends readonly unknown[]>(runs: {
    readonly [Index in keyof Given]: { job: Given[Index] } & WithPayload<Given[Index]> &
      EnqueueOptions;
  }): Promise<Enqueued[]> {
    const requests = await toRequests(runs);
    return this.#tracing.enqueue(requests, () => enqueueRuns(this.#store, requests));
  }

  /** Resolves if Redis answers, and holds a ledger that this release can read. */
  async ping(): Promise<void> {
    await Promise.all(this.#store.partitions.map((partition) => readSchedules(partition, [])));
  }

  /**
   * The same ledger for callers who may touch only jobs and these kinds of work.
   * @internal
   */
  allowing(kinds: WorkKind[], via?: HttpClient): Ledger {
    return new Ledger(this.#store, this.#tracing, overHttp(kinds, via), this.#appliedSchedules);
  }

  /** @internal */
  sessions(): Sessions {
    return new Sessions(this.#store);
  }

  /**
   * Keeps an application's schedules in step with its live replicas, of which this is one.
   * @internal
   */
  async declare(
    sections: Parameters<typeof checkDefinitions>[0],
    { owner, adopt }: { owner: string; adopt?: boolean },
  ): Promise<Service> {
    const set = await checkDefinitions(sections);
    const declaration = await this.#start(() => new Declaration(this.#store, owner, set, adopt));
    await declaration.start();
    return declaration;
  }

  /**
   * Removes schedules, one-off jobs and windows (`window:NAME`), having checked that all exist.
   * @internal
   */
  removeByName(names: string[]): Promise<string[]> {
    return removeByName(this, names);
  }

  /** Starts turning ticks into runs. Start one in every replica: one works, the rest stand by. */
  startProducer(): Promise<Service> {
    return this.#start(() => new Producer(this.#store));
  }

  /** Starts a worker, which executes runs until it is stopped or the ledger is closed. */
  async startWorker(options: WorkerOptions = {}): Promise<Service> {
    return this.startCheckedWorker(await workerSettings(options));
  }

  /**
   * For a caller that tries a handler's process before it starts the worker.
   * @internal
   */
  executorsFor(settings: WorkerSettings): Executors {
    return new Executors(this.#store, settings);
  }

  /** @internal */
  async startCheckedWorker(settings: WorkerSettings, executors?: Executors): Promise<Worker> {
    // Loaded late, so that a process that only enqueues or reads never pays for BullMQ.
    const { Worker } = await import('./worker/worker.js');
    return this.#start(
      () =>
        new Worker(this.#store, settings, this.#tracing, executors ?? this.executorsFor(settings)),
    );
  }

  /** @internal */
  missingCapabilities(schedules: Iterable<Schedule>, worker: WorkerSettings): Promise<string[]> {
    return missingCapabilities(this.#store, schedules, worker);
  }

  /**
   * Posts alerts to a webhook. Start it in every process: one sends, and another takes over if that
   * one stops.
   */
  async startAlerts(options: AlertOptions): Promise<Service> {
    const { webhook, after } = is.parse(alertOptions, options);
    const alerts = await this.#start(() => new Alerts(this.#store, webhook, after));
    await alerts.start();
    return alerts;
  }

  /** Starts counting what this process does, for Prometheus. */
  startMetrics(): Promise<Metrics> {
    return (this.#metrics ??= import('./operations/metrics.js').then(({ startMetrics }) =>
      startMetrics(this.#store, this.windows),
    ));
  }

  /** Summarises what is wrong, the queues and the live processes. Its cost does not grow with the ledger. */
  overview(): Promise<Overview> {
    return overview(this.#store);
  }

  /** Checks Redis, the stored data, the processes and every schedule. */
  doctor(options?: DoctorOptions): Promise<Finding[]> {
    return doctor(this.#store, this.#caller, options);
  }

  /** Stops the producers and workers started here, letting workers drain, and disconnects. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  /** Calls `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #start<Started extends Service>(create: () => Started): Promise<Started> {
    await (this.#settingsChecked ??= this.#checkSettings());
    if (this.#closing) throw new CronledgerError('Closed', 'this ledger has been closed');
    const service = create();
    const stop = service.stop.bind(service);
    service.stop = (): Promise<void> => stop().finally(() => this.#services.delete(service));
    this.#services.add(service);
    return service;
  }

  async #checkSettings(): Promise<void> {
    const servers = await readSettings(this.#store).catch(() => []);
    const eviction = servers.map(evictionRisk).find(Boolean);
    if (eviction) this.#store.logger.warn({}, `${eviction.risk}; ${eviction.fix}`);
  }

  async #close(): Promise<void> {
    await Promise.all([...this.#services].map((service) => service.stop()));
    await Promise.all([...this.#subscriptions].map((subscription) => subscription.stop()));
    await this.#enqueues.settled();
    await this.#results.close();
    await this.#store.close();
  }
}
