import { setTimeout as sleep } from 'node:timers/promises';
import { describeJob, isUnavailable, messageOf } from '#core';
import {
  Consumer,
  type Delivery,
  type Disposition,
  finish,
  type Grant,
  heartbeat,
  type Hold,
  type Partition,
  PUT_BACK,
  type Report,
  type Slots,
  type Store,
  type Verdict,
  type WorkerProfile,
} from '#redis';
import type { Tracing } from '../operations/tracing.js';
import { Batcher, MAX_BATCH } from '../support/batcher.js';
import { Loop } from '../support/loop.js';
import { monotonic } from '../support/timer.js';
import { startSweeper } from '../sweeper.js';
import type { Admissions } from './admissions.js';
import { LiveAttempt } from './attempt.js';
import type { Executors } from './executors.js';

export type Phase = 'working' | 'draining' | 'handing back';

/** What a worker's posts share. */
export interface Crew {
  readonly store: Store;
  readonly profile: WorkerProfile;
  readonly concurrency: number;
  readonly executors: Executors;
  readonly admissions: Admissions;
  readonly tracing: Tracing;
  phase: Phase;
}

// A cancellation reaches an attempt with the next heartbeat.
const HEARTBEAT_MS = 400;
const HEARTBEAT_WHILE_CALLING_MS = 20;

const RETRY_MS = 250;

// With its jobs in a few batches, Redis works on one while the worker does on another.
const BATCHES_IN_HAND = 3;
const MIN_BATCH = 16;

// A lease is distrusted before it runs out, so the work has stopped by the time it is retried.
const TRUSTED_PART_OF_LEASE = 0.9;

/** A worker's place at one partition. BullMQ brings the jobs, and the ledger says whether each may start. */
export class Post {
  // Not a Set: its outgrown tables would keep ended attempts alive until a full collection.
  readonly attempts: LiveAttempt[] = [];
  readonly heartbeat: Loop;
  readonly #consumers: Consumer[] = [];
  readonly #deliveries: Batcher<Delivery, Verdict>;
  readonly #reports: Batcher<Hold & Report, Disposition>;
  readonly #sweeper: Loop;
  #mayHaveParked = false;

  constructor(
    private readonly crew: Crew,
    private readonly partition: Partition,
  ) {
    const { admissions, concurrency } = crew;
    const size = Math.min(Math.max(Math.ceil(concurrency / BATCHES_IN_HAND), MIN_BATCH), MAX_BATCH);
    this.#deliveries = new Batcher((deliveries) => admissions.ask(partition, deliveries), {
      size,
      overlap: admissions.serial ? 'never' : 'when full',
    });
    this.#reports = new Batcher((reports) => finish(partition, reports), {
      size,
      overlap: 'when full',
    });
    this.heartbeat = new Loop('worker', partition.logger, () => this.#beat());
    this.#sweeper = startSweeper(partition);
  }

  get healthy(): boolean {
    return this.heartbeat.progressing && this.#consumers.every(({ healthy }) => healthy);
  }

  take(queue: string, slots: Slots): void {
    const { store, profile } = this.crew;
    const process = (delivery: Delivery): Promise<Disposition> => this.#process(delivery);
    this.#consumers.push(
      new Consumer(store.connection, this.partition, {
        queue,
        slots,
        leaseMs: profile.leaseMs,
        process,
      }),
    );
  }

  /** Resolves when the jobs in hand have been dealt with. */
  async drain(): Promise<void> {
    // Tells the ledger that this worker takes no more.
    this.heartbeat.wake();
    await Promise.all(this.#consumers.map((consumer) => consumer.close()));
    await Promise.all([this.heartbeat.stop(), this.#sweeper.stop()]);
  }

  async #process(delivery: Delivery): Promise<Disposition> {
    const { crew } = this;
    let askedAt = 0;
    const verdict = await this.#persist('working', () => {
      askedAt = monotonic();
      return this.#deliveries.ask(delivery);
    });
    if (verdict.verdict === 'warm') {
      if (crew.phase === 'working') await crew.executors.pool?.warm();
      return crew.phase === 'working' ? this.#process({ ...delivery, warmed: true }) : PUT_BACK;
    }
    if (verdict.verdict !== 'start') {
      this.#mayHaveParked = true;
      return verdict;
    }

    const hold = { ticket: delivery.ticket, token: delivery.token };
    const report = await crew.admissions.use(verdict, () =>
      crew.tracing.attempt(verdict, (grant) => this.#attempt(hold, grant, askedAt)),
    );
    const disposition = await this.#persist('draining', () => this.#reports.ask(report));
    // There is room again, which a parked run may be waiting for.
    if (this.#mayHaveParked) this.heartbeat.wake();
    return disposition;
  }

  async #attempt(hold: Hold, grant: Grant, askedAt: number): Promise<Hold & Report> {
    const { store, executors } = this.crew;
    const { logger } = store;
    const { watchdog, memory, execute } = executors;
    const attempt = new LiveAttempt(hold, grant, {
      logger,
      watchdog,
      memory,
      onStop: (): void => this.heartbeat.wake(),
    });
    const { id: run, work, queue, lateMs } = grant;
    logger.debug({ run, attempt: grant.attempt }, 'started');
    if (lateMs !== undefined) store.emit('start', { job: describeJob(work), queue, lateMs });
    this.attempts.push(attempt);
    this.#trust(attempt, askedAt);
    if (this.crew.phase === 'handing back') attempt.stop('Shutdown');
    const report = await attempt.run(execute);
    this.attempts.splice(this.attempts.indexOf(attempt), 1);
    return report;
  }

  async #beat(): Promise<number> {
    const { phase, profile, admissions } = this.crew;
    const beats = this.attempts.map((attempt) => ({ attempt, pulse: attempt.pulse }));
    const room = this.#consumers
      .map((consumer) => consumer.offer())
      .filter(({ slots }) => slots > 0);
    const offer = phase === 'working' ? { room, free: admissions.free } : undefined;
    const askedAt = monotonic();
    const pulses = beats.map(({ pulse }) => pulse);
    const { standings, called } = await heartbeat(this.partition, profile, pulses, offer);

    for (const [index, { attempt, pulse }] of beats.entries()) {
      const standing = standings[index] ?? 'WorkerLost';
      attempt.output.stored(pulse.output);
      if (standing !== 'WorkerLost') this.#trust(attempt, askedAt);
      if (standing !== 'held') attempt.stop(standing);
    }
    await Promise.all(this.#consumers.map((consumer) => consumer.fetch(called)));
    this.#mayHaveParked = called.length > 0 || profile.capacity !== undefined;
    return called.length > 0 ? HEARTBEAT_WHILE_CALLING_MS : HEARTBEAT_MS;
  }

  #trust(attempt: LiveAttempt, renewedAt: number): void {
    attempt.trustLeaseUntil(renewedAt + this.crew.profile.leaseMs * TRUSTED_PART_OF_LEASE);
  }

  /** Repeats a call, which must be safe to repeat, until Redis answers or `lastPhase` is over. */
  async #persist<T>(lastPhase: Phase, call: () => Promise<T>): Promise<T | Disposition> {
    const { crew } = this;
    for (let tries = 0; ; tries++) {
      try {
        return await call();
      } catch (error) {
        if (tries === 0 && !isUnavailable(error))
          crew.store.logger.error({ worker: crew.profile.id }, `${messageOf(error)}; retrying`);
        if (crew.phase !== 'working' && crew.phase !== lastPhase) return PUT_BACK;
        await sleep(RETRY_MS);
      }
    }
  }
}
