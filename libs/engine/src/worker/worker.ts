import { policyOf } from '#core';
import { Slots, type Store } from '#redis';
import { Presence } from '../operations/presence.js';
import type { Tracing } from '../operations/tracing.js';
import type { Service } from '../service.js';
import { newProcessId } from '../support/process-id.js';
import { after } from '../support/timer.js';
import { Admissions } from './admissions.js';
import { Executors } from './executors.js';
import type { WorkerSettings } from './options.js';
import { type Crew, Post } from './post.js';

/** Executes runs, from every partition of its queues. */
export class Worker implements Service {
  readonly id = newProcessId();
  readonly #settings: WorkerSettings;
  readonly #crew: Crew;
  readonly #posts: Post[];
  readonly #presence: Presence;
  #stopping: Promise<void> | undefined;

  constructor(store: Store, settings: WorkerSettings, tracing: Tracing) {
    const { handlers, module, allowed, concurrency, capacity, leaseMs } = settings;
    const jobs = new Map([...handlers].map(([name, { job }]) => [name, policyOf(job.options)]));
    const queues: string[] = [];
    const profile = {
      id: this.id,
      leaseMs,
      queues,
      jobs,
      allowed,
      capacity,
      isolates: module !== undefined,
    };
    const executors = new Executors(store, settings);
    const admissions = new Admissions(profile, executors.pool);
    this.#settings = settings;
    this.#crew = { store, profile, concurrency, executors, admissions, tracing, phase: 'working' };
    this.#posts = store.partitions.map((partition) => new Post(this.#crew, partition));
    settings.queues.follow((queue) => this.#take(queue));

    const abilities = { queues, jobs: [...jobs.keys()], concurrency };
    const withDeadline = [...jobs].filter(
      ([, policy]) => policy.activeDeadlineSeconds ?? policy.attemptTimeoutSeconds,
    );
    this.#presence = new Presence(store, this.id, () => {
      const state = { running: this.#running, draining: this.#crew.phase !== 'working' };
      return {
        role: 'worker',
        ...abilities,
        allowed,
        withDeadline: withDeadline.map(([job]) => job),
        ...state,
      };
    });
    store.logger.info({ worker: this.id, ...abilities }, 'working');
  }

  get healthy(): boolean {
    return this.#crew.phase === 'working' && this.#posts.every(({ healthy }) => healthy);
  }

  get alive(): boolean {
    return this.#posts.every(({ heartbeat }) => heartbeat.turning);
  }

  get #running(): number {
    return this.#posts.reduce((count, { attempts }) => count + attempts.length, 0);
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  /** Cuts a drain short: stops the attempts that are left, and hands their runs back. */
  handBack(): void {
    this.#crew.phase = 'handing back';
    for (const { attempts } of this.#posts)
      for (const attempt of attempts) attempt.stop('Shutdown');
  }

  async #stop(): Promise<void> {
    const crew = this.#crew;
    if (crew.phase === 'working') crew.phase = 'draining';
    if (this.#running > 0)
      crew.store.logger.info({ worker: this.id, running: this.#running }, 'draining');
    const cancel = after(this.#settings.shutdownTimeoutMs, () => this.handBack());
    crew.executors.pool?.shed();
    await Promise.all(this.#posts.map((post) => post.drain()));
    cancel();
    await Promise.all([this.#presence.stop(), crew.executors.close()]);
  }

  #take(queue: string): void {
    const { phase, profile, concurrency } = this.#crew;
    if (phase !== 'working') return;
    const slots = new Slots(concurrency, this.#posts.length > 1);
    profile.queues.push(queue);
    for (const post of this.#posts) post.take(queue, slots);
  }
}
