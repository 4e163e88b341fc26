import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { DelayedError, type Job, UnrecoverableError, Worker } from 'bullmq';

import { HOUR, runTemplate, SECOND } from '#core';
import { type Delivery, type Disposition, PUT_BACK } from './attempts.js';
import type { Client } from './clients.js';
import type { Connection } from './connection.js';
import type { Partition } from './partition.js';
import { OURS, splitTicket } from './queues.js';
import type { Slots } from './slots.js';

export interface ConsumerOptions {
  queue: string;
  slots: Slots;
  leaseMs: number;
  process: (delivery: Delivery) => Promise<Disposition>;
}

// A parked job is called back when its turn comes. Arriving without that call does no harm.
const PARKED_MS = HOUR;

const ASIDE_POLL_MS = 50;
const CLOSE_POLL_MS = 10;

// For dashboards only: the ledger keeps the history.
const FINISHED_JOBS_KEPT = { count: 1000 };

/** Takes jobs from one BullMQ queue, and moves each as the ledger decides. */
export class Consumer {
  readonly #client: Client;
  readonly #worker: Worker;
  #inHand = 0;
  #turnedOver = false;

  constructor(
    connection: Connection,
    { keys, logger }: Partition,
    private readonly options: ConsumerOptions,
  ) {
    const { queue, slots, leaseMs } = options;
    this.#client = connection.openPatient();
    this.#worker = new Worker(queue, (job, token) => this.#process(job, token), {
      connection: this.#client,
      prefix: keys.queues,
      concurrency: slots.size,
      lockDuration: leaseMs,
      stalledInterval: SECOND,
      // The ledger counts lost attempts against backoffLimit; BullMQ must not end a run.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: SECOND / 2,
      removeOnComplete: FINISHED_JOBS_KEPT,
      removeOnFail: FINISHED_JOBS_KEPT,
    });
    // A lost lock or connection. The outbox mends the first, and the store reports the second.
    this.#worker.on('error', ({ message }) => {
      logger.debug({ queue, error: message }, 'BullMQ reported an error');
    });
  }

  /** Whether it is connected, and so able to take jobs. */
  get healthy(): boolean {
    return this.#client.status === 'ready' && this.#worker.isRunning();
  }

  get queue(): string {
    return this.options.queue;
  }

  /**
   * How many parked runs to call back. A busy consumer asks for one whenever a job has ended, or
   * a steady stream of new jobs would keep the parked ones out for ever.
   */
  offer(): { queue: string; slots: number } {
    const free = this.options.slots.free;
    const slots = free === 0 && this.#turnedOver ? 1 : free;
    this.#turnedOver = false;
    return { queue: this.queue, slots };
  }

  /**
   * Promotes parked jobs, and fetches as many in the same breath. Left to the queue, they would as
   * likely go back to an idle worker that cannot run them.
   */
  async fetch(tickets: string[]): Promise<void> {
    const own = tickets.map(splitTicket).filter(([queue]) => queue === this.queue);
    if (own.length === 0) return;
    // The outbox sees to a job that cannot be promoted.
    for (const [, jobId] of own)
      this.#worker
        .getBackend()
        .promote(jobId)
        .catch(() => undefined);
    const fetches = own.map(async () => {
      const token = randomUUID();
      const job = (await this.#worker.getNextJob(token, { block: false })) as Job | undefined;
      if (job) this.#worker.processJob(job, token, () => false).catch(() => undefined);
    });
    await briefly(Promise.allSettled(fetches));
  }

  /** Takes no more jobs, and resolves once those in hand have been dealt with. */
  async close(): Promise<void> {
    // BullMQ's own graceful close never returns while Redis is away.
    await this.#worker.pause(true);
    // A pause leaves the blocking read, which would take a job that is handed back, and lock it.
    await briefly(this.#worker.getBackend().disconnectBlocking(false));
    do {
      while (this.#inHand > 0) await sleep(CLOSE_POLL_MS);
      // BullMQ finishes a job on this connection, so the answer to a PING comes after.
      await nextTurn();
      await briefly(this.#client.ping());
    } while (this.#inHand > 0);
    await this.#worker.close(true);
    this.#client.disconnect();
  }

  async #process(job: Job, token: string | undefined): Promise<unknown> {
    const { slots, process } = this.options;
    this.#inHand++;
    try {
      const disposition =
        (await slots.use(() =>
          this.#worker.isPaused() ? undefined : process(this.#deliveryOf(job)),
        )) ?? PUT_BACK;
      if (disposition.verdict === 'wait') return await this.#putOff(job, token, disposition);
      const { run } = disposition;
      if (run?.state === 'failed') throw new UnrecoverableError(run.reason);
      return run;
    } finally {
      this.#inHand--;
      this.#turnedOver = true;
    }
  }

  async #putOff(
    job: Job,
    token: string | undefined,
    disposition: Disposition & { verdict: 'wait' },
  ): Promise<never> {
    const { ms = PARKED_MS } = disposition;
    const move = ms > 0 ? job.moveToDelayed(Date.now() + ms, token) : job.moveToWait(token);
    // If the move fails the job stalls, and BullMQ delivers it again.
    await briefly(move);
    if (disposition === PUT_BACK) await this.#standAside();
    throw new DelayedError();
  }

  /** Takes no job until there is a slot, or the one that was put back would come straight here again. */
  async #standAside(): Promise<void> {
    const { slots } = this.options;
    this.#worker.concurrency = 1;
    while (slots.free <= 0 && !this.#worker.isPaused()) await sleep(ASIDE_POLL_MS);
    this.#worker.concurrency = slots.size;
  }

  #deliveryOf(job: Job): Delivery {
    const hold = { ticket: `${this.queue}:${String(job.id)}`, token: randomUUID() };
    if (OURS in job.opts) return hold;
    const work = { job: job.name, payload: job.data as unknown };
    return { ...hold, foreign: runTemplate(work, { queue: this.queue }) };
  }
}

/** Waits for a command to end either way, but not for long, as it never does while Redis is away. */
function briefly(command: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, SECOND);
    const done = (): void => {
      clearTimeout(timer);
      resolve();
    };
    command.then(done, done);
  });
}
