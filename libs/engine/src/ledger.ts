import { CronledgerError, type Job, type WorkKind } from '#core';
import { type Enqueued, enqueueRuns, readSchedules, riskySettings, type Store } from '#redis';
import { ANY_WORK, type Guard, onlyAllowing } from './guard.js';
import { Producer } from './producer.js';
import { Queues } from './queues.js';
import { type EnqueueOptions, toRequest, toRequests } from './runs/enqueue.js';
import { Results } from './runs/results.js';
import { Runs } from './runs/runs.js';
import type { Subscription } from './runs/subscription.js';
import { Declaration } from './schedules/declaration.js';
import { checkDefinitions } from './schedules/definitions.js';
import { Memory } from './schedules/memory.js';
import { Schedules } from './schedules/schedules.js';
import type { Service } from './service.js';
import type { InputOf, WithPayload } from './typing.js';
import { Windows } from './windows.js';
import { type WorkerOptions, type WorkerSettings, workerSettings } from './worker/options.js';
import { Worker } from './worker/worker.js';

/** A connection to one ledger, and whatever was started on it. Made by `connect`. */
export class Ledger {
  readonly schedules: Schedules;
  readonly runs: Runs;
  readonly queues: Queues;
  readonly windows: Windows;
  readonly #store: Store;
  readonly #services = new Set<Service>();
  readonly #subscriptions = new Set<Subscription>();
  readonly #results: Results;
  readonly #memory: Memory;
  #settingsChecked: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(store: Store, guard: Guard = ANY_WORK, memory = new Memory(store)) {
    this.#store = store;
    this.#results = new Results(store);
    this.#memory = memory;
    this.schedules = new Schedules(store, memory, guard);
    this.runs = new Runs(store, this.#results, this.#subscriptions, guard);
    this.queues = new Queues(store);
    this.windows = new Windows(store, memory, guard);
    store.onLost = (): void => void memory.restore();
  }

  /** Makes one run of a job. While Redis is away it rejects within 5 s, and is not sent later. */
  async enqueue<Given extends Job | string>(
    job: Given,
    ...[payload, options]: undefined extends InputOf<Given>
      ? [payload?: InputOf<Given>, options?: EnqueueOptions]
      : [payload: InputOf<Given>, options?: EnqueueOptions]
  ): Promise<Enqueued> {
    const [enqueued] = await enqueueRuns(this.#store, [await toRequest(job, payload, options)]);
    return enqueued as Enqueued;
  }

  /** Makes up to 10,000 runs in one step: all of them, or none. */
  async enqueueMany<Jobs extends readonly unknown[]>(runs: {
    readonly [Index in keyof Jobs]: { job: Jobs[Index] } & WithPayload<Jobs[Index]> &
      EnqueueOptions;
  }): Promise<Enqueued[]> {
    return enqueueRuns(this.#store, await toRequests(runs));
  }

  /** Resolves if Redis answers, and holds a ledger that this release can read. */
  async ping(): Promise<void> {
    await readSchedules(this.#store, { names: [] });
  }

  /**
   * The same ledger for callers who may touch only jobs and these kinds of work.
   * @internal
   */
  allowing(kinds: WorkKind[]): Ledger {
    return new Ledger(this.#store, onlyAllowing(kinds), this.#memory);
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

  /** Starts turning ticks into runs. Start one in every replica: one works, the rest stand by. */
  startProducer(): Promise<Service> {
    return this.#start(() => new Producer(this.#store));
  }

  async startWorker(options: WorkerOptions = {}): Promise<Service> {
    return this.startCheckedWorker(await workerSettings(options));
  }

  /** @internal */
  startCheckedWorker(settings: WorkerSettings): Promise<Worker> {
    return this.#start(() => new Worker(this.#store, settings));
  }

  /** Stops the producers and workers started here, letting workers drain, and disconnects. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #start<Started extends Service>(create: () => Started): Promise<Started> {
    await (this.#settingsChecked ??= this.#checkSettings());
    if (this.#closing) throw new CronledgerError('Closed', 'this ledger has been closed');
    const service = create();
    this.#services.add(service);
    return service;
  }

  async #checkSettings(): Promise<void> {
    // Some hosted servers refuse INFO, and that is no reason not to start.
    const risks = await riskySettings(this.#store).catch(() => []);
    for (const risk of risks) this.#store.logger.warn({}, risk);
  }

  async #close(): Promise<void> {
    await Promise.all([...this.#services].map((service) => service.stop()));
    await Promise.all([...this.#subscriptions].map((subscription) => subscription.stop()));
    await this.#results.close();
    await this.#store.close();
  }
}
