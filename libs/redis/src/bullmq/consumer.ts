import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { createRedisBackendFactory, UnrecoverableError, Worker } from 'bullmq';
import { SECOND } from '#core';
import { backoffMs } from '../backoff.js';
import type { Client } from '../clients.js';
import type { Connection } from '../connection.js';
import type { Partition } from '../partition.js';
import type { Handover } from '../scripts/attempts.js';
import type { Grant } from '../attempts.js';
import { type Delivery, LedgerBackend } from './backend.js';

const BLOCK_SECONDS = 5;
const RETRY_MS = SECOND / 2;

// As in lua/bullmq/finished.lua.
const FINISHED_JOBS_KEPT = { count: 1000 };

/** BullMQ's Worker on one queue of one partition, running the jobs that the ledger gives it. */
export class Consumer {
  readonly #client: Client;
  readonly #worker: Worker;
  readonly #backend: LedgerBackend;
  #listening = true;

  constructor(connection: Connection, { keys, logger }: Partition, queue: string) {
    this.#client = connection.openRetrying();
    this.#worker = new Worker(
      queue,
      (_job, token = ''): Promise<unknown> => Promise.resolve(this.#backend.process(token)),
      {
        connection: this.#client,
        prefix: keys.queues,
        // The ledger grants only as many attempts as the worker has slots.
        concurrency: Number.MAX_SAFE_INTEGER,
        // The lease is the only lock.
        skipLockRenewal: true,
        skipStalledCheck: true,
        // It needs INFO, which a server may withhold, and BullMQ never tries its start-up again.
        skipVersionCheck: true,
        runRetryDelay: RETRY_MS,
        removeOnComplete: FINISHED_JOBS_KEPT,
        removeOnFail: FINISHED_JOBS_KEPT,
      },
      createRedisBackendFactory({ Backend: LedgerBackend }),
    );
    this.#backend = this.#worker.getBackend() as LedgerBackend;
    // A lost lock or connection. The audit mends the first, and the store reports the second.
    this.#worker.on('error', ({ message }) => {
      logger.debug({ queue, error: message }, 'BullMQ reported an error');
    });
  }

  /** Whether it is connected, and so able to hear of jobs. */
  get healthy(): boolean {
    return this.#client.status === 'ready' && this.#worker.isRunning();
  }

  /** Has the Worker call `attempt` for each grant, exactly once. */
  run(grants: Grant[], attempt: (grant: Grant) => Promise<void>): void {
    this.#backend.deliver(
      grants.map((grant): Delivery => {
        let started: Promise<void> | undefined;
        const process = (): Promise<void> => (started ??= attempt(grant));
        // The Worker first adds a Job Scheduler's next job, and drops this one if that fails.
        if (grant.fields) setTimeout(() => void process(), SECOND).unref();
        return { jobId: grant.task.slice(grant.queue.length + 1), fields: grant.fields, process };
      }),
    );
  }

  /** Has the Worker finish foreign jobs, each as its run ended. */
  finish(handovers: Handover[], lock: string): void {
    this.#backend.deliver(
      handovers.map(({ jobId, fields, run, error }) => ({
        jobId,
        fields,
        lock,
        process: (): Promise<unknown> =>
          run?.state === 'failed'
            ? Promise.reject(
                Object.assign(new UnrecoverableError(run.reason), { stack: error ?? run.reason }),
              )
            : Promise.resolve(run),
      })),
    );
  }

  /** Resolves when BullMQ says that there may be work, or when this stops listening. */
  async waitForMarker(): Promise<void> {
    for (let failures = 0; this.#listening;) {
      try {
        if (await this.#backend.waitForMarker(BLOCK_SECONDS)) return;
        failures = 0;
      } catch {
        // Heartbeats tell of work meanwhile, so a server that withholds BZPOPMIN can still be used.
        await this.#reconnectAfter(backoffMs(++failures));
      }
    }
  }

  /** Leaves the markers to other workers. */
  async stopListening(): Promise<void> {
    this.#listening = false;
    await briefly(this.#backend.disconnectBlocking(false));
  }

  async close(): Promise<void> {
    // BullMQ finishes a foreign job on this connection, so the answer to a PING comes after.
    await nextTurn();
    await briefly(this.#client.ping());
    // Its graceful close never returns while Redis is away.
    await this.#worker.close(true);
    this.#client.disconnect();
  }

  async #reconnectAfter(ms: number): Promise<void> {
    await sleep(ms, undefined, { ref: false });
    if (this.#listening) await this.#backend.reconnectBlocking().catch(() => undefined);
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
