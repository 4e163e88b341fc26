import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, policyOf } from '#core';
import {
  Consumer,
  type Delivery,
  type Disposition,
  finish,
  type Grant,
  heartbeat,
  type Hold,
  isUnavailable,
  type Report,
  type Store,
  type WorkerProfile,
} from '#redis';
import type { Service } from '../service.js';
import { Batcher } from '../support/batcher.js';
import { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { after, monotonic } from '../support/timer.js';
import { startSweeper } from '../sweeper.js';
import { Admissions } from './admissions.js';
import { Attempt } from './attempt.js';
import { Executors } from './executors.js';
import type { WorkerSettings } from './options.js';

// A cancellation reaches an attempt with the next heartbeat.
const HEARTBEAT_MS = 400;
const HEARTBEAT_WHILE_CALLING_MS = 20;
const RETRY_MS = 250;

// A lease is distrusted before it runs out, so the work has stopped by the time it is retried.
const TRUSTED_PART_OF_LEASE = 0.9;

const PUT_BACK: Disposition = { verdict: 'wait', ms: 0 };

/** Executes runs. BullMQ brings the jobs, and the ledger says whether each may start. */
export class Worker implements Service {
  readonly id = newProcessId();
  readonly #store: Store;
  readonly #settings: WorkerSettings;
  readonly #profile: WorkerProfile;
  readonly #executors: Executors;
  readonly #admissions: Admissions;
  readonly #reports: Batcher<Hold & Report, Disposition>;
  readonly #attempts = new Set<Attempt>();
  readonly #consumers: Consumer[] = [];
  readonly #heartbeat: Loop;
  readonly #sweeper: Loop;
  #phase: 'working' | 'draining' | 'handing back' = 'working';
  #mayHaveParked = false;
  #stopping: Promise<void> | undefined;

  constructor(store: Store, settings: WorkerSettings) {
    const { handlers, module, allowed, concurrency, capacity, leaseMs } = settings;
    const jobs = new Map([...handlers].map(([name, { job }]) => [name, policyOf(job.options)]));
    this.#store = store;
    this.#settings = settings;
    this.#profile = {
      id: this.id,
      leaseMs,
      queues: [],
      jobs,
      allowed,
      capacity,
      isolates: module !== undefined,
    };
    this.#executors = new Executors(store, settings);
    this.#admissions = new Admissions(store, this.#profile, this.#executors.pool);
    this.#reports = new Batcher((reports) => finish(store, reports));
    this.#takeQueues();
    this.#heartbeat = new Loop('worker', store.logger, () => this.#beat());
    this.#sweeper = startSweeper(store);
    store.logger.info(
      { worker: this.id, queues: this.#profile.queues, jobs: [...jobs.keys()], concurrency },
      'working',
    );
  }

  get healthy(): boolean {
    return this.#phase === 'working' && this.#heartbeat.progressing;
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  /** Cuts a drain short: stops the attempts that are left, and hands their runs back. */
  handBack(): void {
    this.#phase = 'handing back';
    for (const attempt of this.#attempts) attempt.stop('Shutdown');
  }

  async #stop(): Promise<void> {
    if (this.#phase === 'working') this.#phase = 'draining';
    const running = this.#attempts.size;
    if (running > 0) this.#store.logger.info({ worker: this.id, running }, 'draining');
    const cancel = after(this.#settings.shutdownTimeoutMs, () => this.handBack());
    this.#executors.pool?.shed();
    // Tells the ledger that this worker takes no more.
    this.#heartbeat.wake();
    await Promise.all(this.#consumers.map((consumer) => consumer.close()));
    cancel();
    await Promise.all([this.#heartbeat.stop(), this.#sweeper.stop(), this.#executors.close()]);
  }

  #takeQueues(): void {
    const { queues, concurrency, leaseMs } = this.#settings;
    const process = (delivery: Delivery): Promise<Disposition> => this.#process(delivery);
    for (const queue of [...queues].slice(this.#consumers.length)) {
      this.#profile.queues.push(queue);
      this.#consumers.push(new Consumer(this.#store, { queue, concurrency, leaseMs, process }));
    }
  }

  async #process(delivery: Delivery): Promise<Disposition> {
    let askedAt = 0;
    const verdict = await this.#persist('working', () => {
      askedAt = monotonic();
      return this.#admissions.ask(delivery);
    });
    if (verdict.verdict === 'warm') {
      if (this.#phase === 'working') await this.#executors.pool?.warm();
      return this.#phase === 'working' ? this.#process({ ...delivery, warmed: true }) : PUT_BACK;
    }
    if (verdict.verdict !== 'start') {
      this.#mayHaveParked = true;
      return verdict;
    }

    const hold = { ticket: delivery.ticket, token: delivery.token };
    const report = await this.#admissions.use(verdict, () => this.#attempt(hold, verdict, askedAt));
    const disposition = await this.#persist('draining', () => this.#reports.ask(report));
    // There is room again, which a parked run may be waiting for.
    if (this.#mayHaveParked) this.#heartbeat.wake();
    return disposition;
  }

  async #attempt(hold: Hold, grant: Grant, askedAt: number): Promise<Hold & Report> {
    const { logger } = this.#store;
    const { watchdog, memory, execute } = this.#executors;
    const attempt = new Attempt(hold, grant, {
      logger,
      watchdog,
      memory,
      onStop: (): void => this.#heartbeat.wake(),
    });
    logger.debug({ run: grant.id, attempt: grant.attempt }, 'started');
    this.#attempts.add(attempt);
    this.#trust(attempt, askedAt);
    if (this.#phase === 'handing back') attempt.stop('Shutdown');
    const report = await attempt.run(execute);
    this.#attempts.delete(attempt);
    return report;
  }

  async #beat(): Promise<number> {
    if (this.#phase === 'working') this.#takeQueues();
    const beats = [...this.#attempts].map((attempt) => ({ attempt, pulse: attempt.pulse }));
    const room = this.#consumers
      .map((consumer) => consumer.offer())
      .filter(({ slots }) => slots > 0);
    const offer = this.#phase === 'working' ? { room, free: this.#admissions.free } : undefined;
    const askedAt = monotonic();
    const pulses = beats.map(({ pulse }) => pulse);
    const { standings, called } = await heartbeat(this.#store, this.#profile, pulses, offer);

    for (const [index, { attempt, pulse }] of beats.entries()) {
      const standing = standings[index] ?? 'WorkerLost';
      attempt.output.stored(pulse.output);
      if (standing !== 'WorkerLost') this.#trust(attempt, askedAt);
      if (standing !== 'held') attempt.stop(standing);
    }
    await Promise.all(this.#consumers.map((consumer) => consumer.fetch(called)));
    this.#mayHaveParked = called.length > 0 || this.#profile.capacity !== undefined;
    return called.length > 0 ? HEARTBEAT_WHILE_CALLING_MS : HEARTBEAT_MS;
  }

  #trust(attempt: Attempt, renewedAt: number): void {
    attempt.trustLeaseUntil(renewedAt + this.#settings.leaseMs * TRUSTED_PART_OF_LEASE);
  }

  /** Repeats a call, which must be safe to repeat, until Redis answers or `lastPhase` is over. */
  async #persist<T>(
    lastPhase: 'working' | 'draining',
    call: () => Promise<T>,
  ): Promise<T | Disposition> {
    for (let tries = 0; ; tries++) {
      try {
        return await call();
      } catch (error) {
        if (tries === 0 && !isUnavailable(error)) {
          this.#store.logger.error({ worker: this.id }, `${messageOf(error)}; retrying`);
        }
        if (this.#phase !== 'working' && this.#phase !== lastPhase) return PUT_BACK;
        await sleep(RETRY_MS);
      }
    }
  }
}
