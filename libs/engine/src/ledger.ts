import { CronledgerError, type Job, toJob } from '#core';
import { type Enqueued, riskySettings, type Store } from '#redis';
import { enqueue, type EnqueueOptions } from './enqueue.js';
import { Producer } from './producer.js';
import { Queues } from './queues.js';
import { Runs } from './runs.js';
import { Schedules } from './schedules/schedules.js';
import type { Service } from './service.js';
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
  #settingsChecked: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
    this.schedules = new Schedules(store);
    this.runs = new Runs(store);
    this.queues = new Queues(store);
    this.windows = new Windows(store);
  }

  /** Makes one run of a job. While Redis is away it rejects within 5 s, and is not sent later. */
  async enqueue<Input>(
    job: Job<Input, unknown> | string,
    payload?: NoInfer<Input>,
    options: EnqueueOptions = {},
  ): Promise<Enqueued> {
    return enqueue(this.#store, toJob(job), payload, options);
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
    await this.#store.close();
  }
}
