import { describeJob } from '#core';
import { type Grant, heartbeat, type Lease, type Partition, type Report } from '#redis';
import { StepStore } from '../steps/step-store.js';
import { Loop } from '../support/loop.js';
import { monotonic } from '../support/timer.js';
import { startSweeper } from '../sweeper.js';
import { LiveAttempt, type Supervision } from './attempt.js';
import type { WorkerContext } from './context.js';
import { Fetcher } from './fetcher.js';
import { holdEverywhere } from './holds.js';
import { OverrunLeases } from './overrun-leases.js';
import type { Slots } from './slots.js';
import { traceErrorsTo } from './uncaught-errors.js';

// A cancellation reaches an attempt with the next heartbeat.
const HEARTBEAT_MS = 400;

// A lease is distrusted before it runs out, so the work has stopped by the time it is retried.
const TRUSTED_PART_OF_LEASE = 0.9;

/** A worker's part in one partition: it fetches from each queue there, and keeps the leases. */
export class PartitionWorker {
  // Not a Set: its outgrown tables would keep ended attempts alive until a full collection.
  readonly attempts: LiveAttempt[] = [];
  readonly heartbeat: Loop;
  readonly #fetchers: Fetcher[] = [];
  readonly #overruns = new OverrunLeases(() => this.heartbeat.wake());
  readonly #supervision: Supervision;
  readonly #sweeper: Loop;

  constructor(
    private readonly context: WorkerContext,
    private readonly partition: Partition,
  ) {
    const { logger } = partition;
    const { watchdog, memory } = context.executors;
    this.heartbeat = new Loop('worker', logger, () => this.#beat());
    const steps = new StepStore(context.store, partition);
    this.#supervision = {
      logger,
      watchdog,
      memory,
      steps,
      onStop: (): void => this.heartbeat.wake(),
    };
    this.#sweeper = startSweeper(partition);
  }

  get healthy(): boolean {
    return this.heartbeat.progressing && this.#fetchers.every(({ healthy }) => healthy);
  }

  take(queue: string, slots: Slots): void {
    const { context, partition } = this;
    this.#fetchers.push(
      new Fetcher(context, partition, queue, slots, (granted, askedAt) =>
        context.tracing.attempt(granted, (grant) => this.#attempt(grant, askedAt)),
      ),
    );
  }

  wake(): void {
    for (const fetcher of this.#fetchers) fetcher.wake();
  }

  /** Resolves when the attempts in hand have been dealt with. */
  async drain(): Promise<void> {
    // Tells the ledger that this worker takes no more.
    this.heartbeat.wake();
    await Promise.all(this.#fetchers.map((fetcher) => fetcher.close()));
    await Promise.all([this.heartbeat.stop(), this.#sweeper.stop()]);
  }

  async #attempt(grant: Grant, askedAt: number): Promise<Lease & Report> {
    const { store, executors, phase } = this.context;
    const attempt = new LiveAttempt(grant, this.#supervision);
    const { id: run, work, queue, lateMs } = grant;
    store.logger.debug({ run, attempt: grant.attempt }, 'started');
    if (lateMs !== undefined) store.emit('start', { job: describeJob(work), queue, lateMs });
    this.attempts.push(attempt);
    this.#trust(attempt, askedAt);
    if (phase === 'handing back') attempt.stop('Shutdown');
    const execute = (): Promise<Lease & Report> => attempt.run(executors.execute);
    const report = await (attempt.inline ? traceErrorsTo(attempt, execute) : execute());
    if (report.wait?.hold) await holdEverywhere(store, grant, report.wait);
    if (attempt.returned) report.overrunning = this.#overruns.add(grant, attempt.returned);
    this.attempts.splice(this.attempts.indexOf(attempt), 1);
    return report;
  }

  async #beat(): Promise<number> {
    const { phase, profile, resources } = this.context;
    const beats = this.attempts.map((attempt) => ({ attempt, renewal: attempt.renewal }));
    const idle = this.#fetchers.filter((fetcher) => fetcher.idle);
    const idleQueues = idle.map(({ queue }) => queue);
    const askedAt = monotonic();
    const { statuses, readyIn, freed } = await heartbeat(
      this.partition,
      profile,
      beats.map(({ renewal }) => renewal),
      phase === 'working' ? { ...resources.offer, idleQueues } : undefined,
      this.#overruns.renewals,
    );

    this.#overruns.forget(freed);
    for (const [index, { attempt, renewal }] of beats.entries()) {
      const status = statuses[index] ?? 'WorkerLost';
      attempt.output.stored(renewal.output);
      if (status !== 'WorkerLost') this.#trust(attempt, askedAt);
      if (status !== 'held') attempt.stop(status);
    }
    for (const [index, ms] of readyIn.entries()) if (ms !== false) idle[index]?.wakeIn(ms);
    return HEARTBEAT_MS;
  }

  #trust(attempt: LiveAttempt, renewedAt: number): void {
    attempt.trustLeaseUntil(renewedAt + this.context.profile.leaseMs * TRUSTED_PART_OF_LEASE);
  }
}
