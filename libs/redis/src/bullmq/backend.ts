import { type JobJson, type MinimalJob, RedisQueueBackend } from 'bullmq';

/** A job that the ledger has already made active. */
export interface Delivery {
  jobId: string;
  /** Its hash's fields and values. A job of ours needs none, as its work comes from the ledger. */
  fields?: string[];
  /** The token of BullMQ's lock, if BullMQ is to finish the job. */
  lock?: string;
  /** What the Worker does with it. */
  process: () => Promise<unknown>;
}

type Finished = Awaited<ReturnType<RedisQueueBackend['moveToCompleted']>>;
type Keep = Parameters<RedisQueueBackend['moveToCompleted']>[2];

const NO_JOB = [null, null, 0, 0];

/**
 * Joins BullMQ's Worker to the ledger. The Worker fetches and finishes jobs one at a time, where
 * one script of ours does both for a whole batch. So this hands out the jobs that the script has
 * fetched, and sends nothing to finish those that it has finished.
 */
export class LedgerBackend extends RedisQueueBackend {
  readonly #ready: Delivery[] = [];
  /** By the token of the Worker's lane that has it. */
  readonly #inHand = new Map<string, Delivery>();
  #onDelivery: (() => void) | undefined;

  deliver(deliveries: Delivery[]): void {
    this.#ready.push(...deliveries);
    if (this.#ready.length > 0) this.#onDelivery?.();
  }

  process(token: string): Promise<unknown> | undefined {
    return this.#inHand.get(token)?.process();
  }

  /** BullMQ's blocking read. Resolves to whether a marker came, which says that there may be work. */
  async waitForMarker(seconds: number): Promise<boolean> {
    return (await super.waitForJob(seconds)) !== null;
  }

  override async waitForJob(): Promise<null> {
    if (this.#ready.length === 0)
      await new Promise<void>((resolve) => (this.#onDelivery = resolve));
    return null;
  }

  override moveToActive(token: string): Promise<unknown[]> {
    return Promise.resolve(this.#next(token) ?? NO_JOB);
  }

  override async moveToCompleted<Data, Result, Name extends string>(
    job: MinimalJob<Data, Result, Name>,
    value: Result,
    keep: Keep,
    token: string,
  ): Promise<Finished> {
    const lock = this.#inHand.get(token)?.lock;
    if (lock) await super.moveToCompleted(job, value, keep, lock, false);
    return { result: this.#next(token), finishedOn: Date.now() };
  }

  override async moveToFailed<Data, Result, Name extends string>(
    job: MinimalJob<Data, Result, Name>,
    reason: string,
    keep: Keep,
    token: string,
    _fetchNext: boolean,
    fields?: Record<string, unknown>,
  ): Promise<Finished> {
    const lock = this.#inHand.get(token)?.lock;
    this.#inHand.delete(token);
    if (lock) await super.moveToFailed(job, reason, keep, lock, false, fields);
    return { result: this.#next(token), finishedOn: Date.now() };
  }

  override close(force?: boolean): Promise<void> {
    this.#onDelivery?.();
    return super.close(force);
  }

  #next(token: string): unknown[] | undefined {
    const delivery = this.#ready.shift();
    if (!delivery) return void this.#inHand.delete(token);
    this.#inHand.set(token, delivery);
    return [this.#jobOf(delivery), delivery.jobId, 0, 0];
  }

  #jobOf({ fields, lock }: Delivery): Partial<JobJson> {
    if (!fields) return {};
    const [job] = this.toNextJobData([fields]) as [JobJson];
    // It is for the ledger to retry a run, and to fail one that has been granted.
    const deferredFailure = lock && job.deferredFailure;
    // The Worker would give up on data that is not JSON. It needs it only for a scheduler's next job.
    const data = job.repeatJobKey ? job.data : '{}';
    return { ...job, data, opts: { ...job.opts, attempts: 0 }, deferredFailure };
  }
}
