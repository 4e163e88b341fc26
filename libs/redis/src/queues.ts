import { type JobsOptions, Queue } from 'bullmq';
import { describeWork, type Work } from '#core';
import type { Connection } from './connection.js';

/** A difference between the ledger and BullMQ, as found by outbox.lua. */
export type Repair = { ticket: string } & ({ action: 'remove' | 'promote' } | Addition);

interface Addition {
  action: 'add' | 'replace';
  name: string;
  work: string;
  priority?: number;
  readyAt: number;
  scheduled: boolean;
}

/** The job option that tells our jobs from those added by a plain BullMQ `Queue`. */
export const OURS = 'cronledger';

/** BullMQ's limits on a queue, across all workers. Null is no limit. */
export interface QueueLimits {
  concurrency: number | null;
  /** At most `max` deliveries in each `duration` of milliseconds. */
  rateLimit: { max: number; duration: number } | null;
}

const NUDGE_WITHIN_MS = 10_000;
const NUDGE_STEP_MS = 10;
const NUDGE_GAP_MS = 3;

export type BullMqQueue = Queue;

export function splitTicket(ticket: string): [queue: string, jobId: string] {
  const colon = ticket.indexOf(':');
  return [ticket.slice(0, colon), ticket.slice(colon + 1)];
}

/** The BullMQ queues of one store, kept in step with its ledger. */
export class Queues {
  readonly #nudges = new Map<number, NodeJS.Timeout>();
  readonly #queues = new Map<string, Queue>();

  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
  ) {}

  /** Returns what went wrong, if anything. A repair that fails is found and handed out again. */
  async repair(repairs: Repair[], now: number): Promise<unknown[]> {
    const moves: Promise<unknown>[] = [];
    const additions = new Map<Queue, Parameters<Queue['addBulk']>[0]>();
    for (const repair of repairs) {
      const [name, jobId] = splitTicket(repair.ticket);
      const queue = this.get(name);
      if (repair.action === 'promote') moves.push(queue.getBackend().promote(jobId));
      else if (repair.action !== 'add') moves.push(queue.getBackend().remove(jobId, false));
      if ('work' in repair) {
        const jobs = additions.get(queue) ?? [];
        jobs.push({ name: repair.name, data: dataOf(repair), opts: optionsOf(repair, jobId, now) });
        additions.set(queue, jobs);
        this.#nudgeAt(repair.readyAt, now);
      }
    }
    const moved = await Promise.allSettled(moves);
    const added = await Promise.allSettled(
      [...additions].map(([queue, jobs]) => queue.addBulk(jobs)),
    );
    return [...moved, ...added].flatMap((one): unknown =>
      one.status === 'rejected' ? one.reason : [],
    );
  }

  /** Sets the limits that are given, and returns all of them. */
  limit(name: string, { concurrency, rateLimit }: Partial<QueueLimits>): Promise<QueueLimits> {
    return this.connection.send(async (client) => {
      if (concurrency) await this.get(name).setGlobalConcurrency(concurrency);
      else if (concurrency === null) await this.get(name).removeGlobalConcurrency();
      if (rateLimit) await this.get(name).setGlobalRateLimit(rateLimit.max, rateLimit.duration);
      else if (rateLimit === null) await this.get(name).removeGlobalRateLimit();
      // Not through a Queue, which would leave a key for any name that is asked about.
      const meta = await client.hmget(
        `${this.prefix}:${name}:meta`,
        'concurrency',
        'max',
        'duration',
      );
      const [atOnce, max, duration] = meta.map((field) => (field ? Number(field) : null));
      return { concurrency: atOnce ?? null, rateLimit: max && duration ? { max, duration } : null };
    });
  }

  /** BullMQ's own object. */
  get(name: string): Queue {
    let queue = this.#queues.get(name);
    if (!queue) {
      queue = new Queue(name, {
        connection: this.connection.client,
        prefix: this.prefix,
        // BullMQ never tries its start-up again, so one that failed would break the queue for good.
        skipVersionCheck: true,
        skipWaitingForReady: true,
      }).on('error', () => undefined);
      this.#queues.set(name, queue);
    }
    return queue;
  }

  async close(): Promise<void> {
    for (const timer of this.#nudges.values()) clearTimeout(timer);
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }

  /**
   * A worker sleeps in a blocking read until a job is due, and an idle Redis notices such timeouts
   * only ten times a second. Any command makes it look at once.
   */
  #nudgeAt(readyAt: number, now: number): void {
    const slot = Math.ceil(readyAt / NUDGE_STEP_MS) * NUDGE_STEP_MS;
    if (readyAt <= now || readyAt - now > NUDGE_WITHIN_MS || this.#nudges.has(slot)) return;
    const nudge = (left: number): void => {
      this.connection.client.exists(this.prefix).catch(() => undefined);
      if (left > 0) this.#nudges.set(slot, setTimeout(nudge, NUDGE_GAP_MS, left - 1).unref());
      else this.#nudges.delete(slot);
    };
    // More than once, as neither clock is exact to the millisecond.
    this.#nudges.set(slot, setTimeout(nudge, slot - now, 3).unref());
  }
}

/** For people looking at a dashboard. Workers take their work from the ledger, never from here. */
function dataOf(addition: Addition): unknown {
  const work = JSON.parse(addition.work) as Work;
  return 'job' in work ? (work.payload ?? {}) : { run: describeWork(work) };
}

function optionsOf(
  { priority, readyAt, scheduled }: Addition,
  jobId: string,
  now: number,
): JobsOptions {
  // BullMQ delivers at timestamp + delay. Overdue ticks are added as delayed too, so that they
  // sort by time with those staged before an outage.
  const timestamp = scheduled ? Math.min(now, readyAt - 1) : now;
  const options = { jobId, priority, timestamp, delay: Math.max(readyAt - timestamp, 0) };
  return Object.assign(options, { [OURS]: true });
}
