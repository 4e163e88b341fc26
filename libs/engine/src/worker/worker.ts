import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, policyOf } from '#core';
import {
  admit,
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
import { runCommand } from '../executors/command.js';
import { type Execution, failure } from '../executors/executor.js';
import { runInline } from '../executors/inline.js';
import type { Service } from '../service.js';
import { Batcher } from '../support/batcher.js';
import { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { after } from '../support/timer.js';
import { startSweeper } from '../sweeper.js';
import { Attempt } from './attempt.js';
import type { WorkerSettings } from './options.js';
import { runLog } from './run-log.js';

const HEARTBEAT_MS = 400;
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
  readonly #admissions: Batcher<Delivery, Grant | Disposition>;
  readonly #reports: Batcher<Hold & Report, Disposition>;
  readonly #attempts = new Set<Attempt>();
  readonly #consumers: Consumer[];
  readonly #heartbeat: Loop;
  readonly #sweeper: Loop;
  #phase: 'working' | 'draining' | 'handing back' = 'working';
  #stopping: Promise<void> | undefined;

  constructor(store: Store, settings: WorkerSettings) {
    const { handlers, allowCommands, queues, concurrency, leaseMs } = settings;
    const jobs = new Map([...handlers].map(([name, { job }]) => [name, policyOf(job.options)]));
    this.#store = store;
    this.#settings = settings;
    this.#profile = { id: this.id, leaseMs, jobs, commands: allowCommands };
    this.#admissions = new Batcher((deliveries) => admit(store, this.#profile, deliveries));
    this.#reports = new Batcher((reports) => finish(store, reports));
    const process = (delivery: Delivery): Promise<Disposition> => this.#process(delivery);
    this.#consumers = queues.map(
      (queue) => new Consumer(store, { queue, concurrency, leaseMs, process }),
    );
    this.#heartbeat = new Loop('worker', store.logger, () => this.#beat());
    this.#sweeper = startSweeper(store);
    store.logger.info({ worker: this.id, queues, jobs: [...jobs.keys()], concurrency }, 'working');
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
    const cancel = after(this.#settings.shutdownTimeoutMs, () => {
      this.handBack();
    });
    await Promise.all(this.#consumers.map((consumer) => consumer.close()));
    cancel();
    await Promise.all([this.#heartbeat.stop(), this.#sweeper.stop()]);
  }

  async #process(delivery: Delivery): Promise<Disposition> {
    let askedAt = 0;
    const verdict = await this.#persist('working', () => {
      askedAt = performance.now();
      return this.#admissions.ask(delivery);
    });
    if (verdict.verdict !== 'start') return verdict;

    const hold = { ticket: delivery.ticket, token: delivery.token };
    const report = await this.#attempt(hold, verdict, askedAt);
    return this.#persist('draining', () => this.#reports.ask({ ...hold, ...report }));
  }

  async #attempt(hold: Hold, grant: Grant, askedAt: number): Promise<Report> {
    const log = runLog(this.#store.logger, grant.id, grant.attempt);
    const attempt = new Attempt(hold, grant, log, () => {
      this.#heartbeat.wake();
    });
    log.debug('started');
    this.#attempts.add(attempt);
    this.#trust(attempt, askedAt);
    if (this.#phase === 'handing back') attempt.stop('Shutdown');
    const report = await attempt.run((execution) =>
      this.#execute(execution).catch((error: unknown) => failure('Error', messageOf(error))),
    );
    this.#attempts.delete(attempt);
    if (report.cause && !attempt.pulse.stopping) {
      log.warn('attempt failed', { cause: report.cause, error: report.error });
    }
    return report;
  }

  async #execute(execution: Execution): Promise<Report> {
    const { work } = execution.grant;
    if ('command' in work)
      return runCommand(work, execution, this.#store.connection.address.target);
    const handler = this.#settings.handlers.get(work.job);
    if (!handler) throw new Error(`admitted without a handler for ${work.job}`);
    return runInline(handler, work, execution);
  }

  async #beat(): Promise<number> {
    const attempts = [...this.#attempts];
    const pulses = attempts.map((attempt) => attempt.pulse);
    const queues = this.#consumers.filter(({ hasRoom }) => hasRoom).map(({ queue }) => queue);
    const askedAt = performance.now();
    const standings = await heartbeat(this.#store, this.#profile, pulses, queues);
    for (const [index, attempt] of attempts.entries()) {
      if (standings[index] === 'lost') attempt.stop('WorkerLost');
      else this.#trust(attempt, askedAt);
      if (standings[index] === 'closed') attempt.stop('DeadlineExceeded');
    }
    return HEARTBEAT_MS;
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
