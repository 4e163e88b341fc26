import { SECOND } from '#core';
import type { Store } from '#redis';
import type { Overrunning } from '../executors/overruns.js';
import { Presence } from '../operations/presence.js';
import { startPointerSweeper } from '../pointer-sweeper.js';
import type { Tracing } from '../operations/tracing.js';
import { Relay } from '../relay.js';
import type { Service } from '../service.js';
import type { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { after } from '../support/timer.js';
import { startUpgrader } from '../upgrader.js';
import type { LiveAttempt } from './attempt.js';
import type { WorkerContext } from './context.js';
import type { Executors } from './executors.js';
import type { WorkerSettings } from './options.js';
import { PartitionWorker } from './partition-worker.js';
import { profileOf } from './profile.js';
import { Resources } from './resources.js';
import { Slots } from './slots.js';
import { onUncaughtError } from './uncaught-errors.js';

const ABORT_GRACE_MS = SECOND;

/** Executes runs, from every partition of its queues. */
export class Worker implements Service {
  readonly id = newProcessId();
  readonly #settings: WorkerSettings;
  readonly #context: WorkerContext;
  readonly #parts: PartitionWorker[];
  readonly #presence: Presence;
  readonly #pointerSweeper: Loop | undefined;
  readonly #relay: Relay;
  readonly #upgrader: Loop;
  readonly #stopListening: () => void;
  #stopping: Promise<void> | undefined;

  constructor(store: Store, settings: WorkerSettings, tracing: Tracing, executors: Executors) {
    const { allowed, concurrency, capacity } = settings;
    const profile = profileOf(this.id, settings);
    const { queues, jobs } = profile;
    const resources = new Resources(capacity, executors.pool, () => {
      for (const part of this.#parts) part.wake();
    });
    this.#settings = settings;
    this.#context = {
      store,
      profile,
      concurrency,
      executors,
      resources,
      tracing,
      phase: 'working',
    };
    this.#parts = store.partitions.map((one) => new PartitionWorker(this.#context, one));
    this.#relay = new Relay(store);
    this.#upgrader = startUpgrader(store);
    this.#stopListening = onUncaughtError({
      onError: (error, origin) => this.#suspect(error, origin),
      beforeExit: () => this.#abort(),
    });
    settings.queues.follow((queue) => this.#take(queue));

    const abilities = { queues, jobs: [...jobs.keys()], concurrency };
    const withDeadline = [...jobs].filter(
      ([, policy]) => policy.activeDeadlineSeconds ?? policy.attemptTimeoutSeconds,
    );
    this.#pointerSweeper = startPointerSweeper(store);
    this.#presence = new Presence(store, this.id, () => {
      const state = { running: this.#running, draining: this.#context.phase !== 'working' };
      return {
        role: 'worker',
        ...abilities,
        allowed,
        withDeadline: withDeadline.map(([job]) => job),
        overrunning: this.overrunning,
        ...state,
      };
    });
    store.logger.info({ worker: this.id, ...abilities }, 'working');
  }

  get healthy(): boolean {
    return this.#context.phase === 'working' && this.#parts.every(({ healthy }) => healthy);
  }

  get alive(): boolean {
    return this.#parts.every(({ heartbeat }) => heartbeat.turning);
  }

  get overrunning(): Overrunning {
    return this.#context.executors.overruns.summary;
  }

  get #attempts(): LiveAttempt[] {
    return this.#parts.flatMap(({ attempts }) => attempts);
  }

  get #running(): number {
    return this.#attempts.length;
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  /** Cuts a drain short: stops the attempts that are left, and hands their runs back. */
  handBack(): void {
    this.#context.phase = 'handing back';
    for (const attempt of this.#attempts) attempt.stop('Shutdown');
  }

  async #stop(): Promise<void> {
    const context = this.#context;
    if (context.phase === 'working') context.phase = 'draining';
    if (this.#running > 0)
      context.store.logger.info({ worker: this.id, running: this.#running }, 'draining');
    for (const attempt of this.#attempts) attempt.drain();
    const cancel = after(this.#settings.shutdownTimeoutMs, () => this.handBack());
    context.executors.pool?.shed();
    await Promise.all(this.#parts.map((part) => part.drain()));
    cancel();
    this.#stopListening();
    await Promise.all([
      this.#presence.stop(),
      this.#relay.stop(),
      this.#upgrader.stop(),
      this.#pointerSweeper?.stop(),
      context.executors.close(),
    ]);
  }

  /** Stops without a drain or the attempts' grace periods, as the process is about to end. */
  async #abort(): Promise<void> {
    const stopped = this.stop();
    this.handBack();
    after(ABORT_GRACE_MS, () => {
      for (const attempt of this.#attempts) attempt.kill();
    });
    await stopped;
  }

  /** An error that leads to no attempt under way may have come from any that runs in this process. */
  #suspect(error: string, origin: unknown): void {
    const inline = this.#attempts.filter((attempt) => attempt.inline);
    const culprit = inline.find((attempt) => attempt === origin);
    for (const attempt of culprit ? [culprit] : inline) {
      attempt.suspect(error, culprit !== undefined);
      if (this.#stopping) attempt.drain();
    }
  }

  #take(queue: string): void {
    const { phase, profile, concurrency } = this.#context;
    if (phase !== 'working') return;
    const slots = new Slots(concurrency);
    profile.queues.push(queue);
    for (const part of this.#parts) part.take(queue, slots);
  }
}
