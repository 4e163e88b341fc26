import { InputError, type Logger, LOOKAHEAD, SECOND } from '#core';
import {
  type Claim,
  claim,
  produce,
  type Production,
  resign,
  type Store,
  type StoredSchedule,
} from '#redis';
import { planFor } from './schedules/rule.js';
import type { Service } from './service.js';
import { Loop } from './support/loop.js';
import { newProcessId } from './support/process-id.js';
import { startSweeper } from './sweeper.js';
import { holdQueueLimits } from './windows.js';

// A takeover takes at most these two together, which LOOKAHEAD covers, so no tick is late for it.
const LEASE_MS = 3 * SECOND;
const POLL_MS = 250;

// One pass is kept well inside the lease, however many schedules are due or how far behind.
const SCHEDULES_PER_PASS = 500;
const STEPS_PER_PASS = 2000;
const PLANNING_MS = 250;

const HALTED_RETRY_MS = 5 * SECOND;

/**
 * Turns ticks into runs. Any number may run; the holder of a lease works and the rest stand by.
 * It keeps no state but its token, and Redis refuses a write under an old one, so a crash or a
 * freeze at any point loses nothing and repeats nothing.
 */
export class Producer implements Service {
  readonly id = newProcessId();
  readonly #store: Store;
  readonly #loops: Loop[];
  #token: string | undefined;
  #role: string | undefined;
  #stopping: Promise<void> | undefined;

  constructor(store: Store) {
    this.#store = store;
    this.#loops = [
      new Loop('producer', store.logger, () => this.#pass()),
      new Loop('producer of windows', store.logger, () => this.#holdLimits()),
      startSweeper(store),
    ];
  }

  get healthy(): boolean {
    return this.#loops.every((loop) => loop.progressing);
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    await Promise.all(this.#loops.map((loop) => loop.stop()));
    // If this fails, the lease runs out by itself.
    if (this.#token) await resign(this.#store, this.#token).catch(() => undefined);
  }

  async #pass(): Promise<number> {
    const request = { producer: this.id, token: this.#token, leaseMs: LEASE_MS };
    const work = await claim(this.#store, { ...request, limit: SCHEDULES_PER_PASS });
    this.#token = work?.token;
    this.#announce(work ? 'producing' : 'standing by');
    if (!work) return POLL_MS;
    if (work.schedules.length === 0) return Math.min((work.wakeAt ?? Infinity) - work.now, POLL_MS);
    await produce(this.#store, work.token, planClaim(work, this.#store.logger));
    return 0;
  }

  async #holdLimits(): Promise<number> {
    if (this.#token) await holdQueueLimits(this.#store, this.#token);
    return SECOND;
  }

  #announce(role: string): void {
    if (role !== this.#role) this.#store.logger.info({ producer: this.id }, role);
    this.#role = role;
  }
}

/** Plans as many of the claimed schedules as fit in one pass. */
export function planClaim({ schedules, now }: Claim, logger: Logger): Production[] {
  const stopAt = performance.now() + PLANNING_MS;
  const plans: Production[] = [];
  let steps = 0;
  for (const schedule of schedules) {
    const production = planOne(schedule, now, logger);
    plans.push(production);
    steps += 'plan' in production ? production.plan.steps.length : 0;
    if (steps >= STEPS_PER_PASS || performance.now() >= stopAt) break;
  }
  return plans;
}

function planOne(schedule: StoredSchedule, now: number, logger: Logger): Production {
  const { name, revision } = schedule;
  try {
    return { name, revision, ...planFor(schedule, now, now + LOOKAHEAD) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Guessing a zone would fire at the wrong time. The cursor stays, so catch-up follows later.
    const halted = error.message;
    if (halted !== schedule.halted) logger.error({ schedule: name }, `halted: ${halted}`);
    return { name, revision, halted, retryAt: now + HALTED_RETRY_MS };
  }
}
