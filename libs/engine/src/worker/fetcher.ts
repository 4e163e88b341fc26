import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SECOND } from '#core';
import {
  backoffMs,
  type Grant,
  isRedisFault,
  type Lease,
  type Partition,
  type Report,
  type Turn,
  type TurnResult,
  finishAndFetch,
} from '#redis';
import { Consumer } from '#redis/consumer';
import { MAX_BATCH } from '../support/batcher.js';
import { monotonic } from '../support/timer.js';
import type { WorkerContext } from './context.js';
import type { Slots } from './slots.js';

/** `askedAt` is on the monotonic clock, and no later than the lease began. */
export type Attempter = (grant: Grant, askedAt: number) => Promise<Lease & Report>;

interface PendingReport {
  report: Lease & Report;
  onSent: () => void;
}

const NOT_JSON: Report = { cause: 'InvalidPayload', error: "the job's data is not JSON" };

const CLOSE_POLL_MS = 10;

// Of anything later, a heartbeat will tell again in time.
const MAX_TIMER_MS = SECOND;

// With its attempts in a few batches, Redis works on one while the worker does on another.
const BATCHES_IN_HAND = 2;
const MIN_BATCH = 16;

// Redis answers together the calls that it reads together, and would then wait for the worker.
const BETWEEN_TURNS_MS = 1;

/**
 * Keeps a worker's slots filled from one queue of one partition. Each turn is one call, which
 * reports the attempts that have ended and is granted the next.
 */
export class Fetcher {
  readonly #consumer: Consumer;
  readonly #batchSize: number;
  readonly #reports: PendingReport[] = [];
  /** Attempts that have been granted and not yet reported. */
  #inHand = 0;
  #turnsInFlight = 0;
  /** The latest turn left work behind. */
  #backlog = false;
  /** Something has said since then that there may be work. */
  #woken = true;
  /** It has taken the marker that would have woken another worker, and the next turn puts it back. */
  #holdsMarker = false;
  #listening = false;
  #scheduled = false;
  #timer: { at: number; handle: NodeJS.Timeout } | undefined;

  constructor(
    private readonly context: WorkerContext,
    private readonly partition: Partition,
    readonly queue: string,
    private readonly slots: Slots,
    private readonly attempt: Attempter,
  ) {
    const share = Math.ceil(context.concurrency / BATCHES_IN_HAND);
    this.#batchSize = Math.min(Math.max(share, MIN_BATCH), MAX_BATCH);
    this.#consumer = new Consumer(context.store.connection, partition, queue);
    this.#schedule();
  }

  get healthy(): boolean {
    return this.#consumer.healthy;
  }

  /** Whether it knows of no work. */
  get idle(): boolean {
    return !this.#backlog && !this.#woken;
  }

  wake(): void {
    this.#woken = true;
    this.#schedule();
  }

  wakeIn(ms: number): void {
    const at = monotonic() + ms;
    if (ms === 0) this.wake();
    if (ms === 0 || ms > MAX_TIMER_MS || at >= (this.#timer?.at ?? Infinity)) return;
    clearTimeout(this.#timer?.handle);
    const onTime = (): void => {
      this.#timer = undefined;
      this.wake();
    };
    this.#timer = { at, handle: setTimeout(onTime, ms).unref() };
  }

  /** Resolves once its attempts have been reported. The worker must have stopped `working`. */
  async close(): Promise<void> {
    await this.#consumer.stopListening();
    while (this.#inHand + this.#turnsInFlight > 0) await sleep(CLOSE_POLL_MS);
    await this.#consumer.close();
  }

  /** Waits for the end of this turn of the event loop, so that one call serves all that ends in it. */
  readonly #schedule = (): void => {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (this.#maySend) this.#sendTurn();
    });
  };

  /** Only a full batch is worth sending while another is under way. */
  get #maySend(): boolean {
    if (this.#turnsInFlight === 0) return true;
    const full = Math.max(this.#reports.length, this.#backlog ? this.slots.free : 0);
    return full >= this.#batchSize && !this.context.resources.serial;
  }

  #sendTurn(): void {
    const working = this.context.phase === 'working';
    const reports = this.#reports.splice(0, this.#batchSize);
    const wanted = working && (reports.length > 0 || !this.idle);
    const slots = wanted ? this.slots.take(this.#batchSize, this.#schedule) : 0;
    if (reports.length + slots === 0 && !(working && this.#holdsMarker)) return;
    this.#woken = this.#holdsMarker = false;
    void this.#takeTurn(reports, slots);
    if (this.#maySend) setTimeout(this.#schedule, BETWEEN_TURNS_MS);
  }

  async #takeTurn(pending: PendingReport[], slots: number): Promise<void> {
    const reports = pending.map(({ report }) => report);
    const turn = { queue: this.queue, token: this.partition.newRunId(), reports, slots };
    this.#turnsInFlight++;
    await this.#persist(turn);
    this.#turnsInFlight--;
    this.#inHand -= pending.length;
    for (const { onSent } of pending) onSent();
    if (this.idle) void this.#listen();
    this.#schedule();
  }

  /** Repeats a turn until Redis answers, or the worker no longer waits for that. */
  async #persist(first: Turn): Promise<void> {
    const { context, partition } = this;
    let failures = 0;
    for (let turn = first; ; turn = { ...first, slots: 0, recovering: true }) {
      let askedAt = 0;
      const result = await context.resources
        .offerTo((offer) => {
          askedAt = monotonic();
          return finishAndFetch(partition, context.profile, { ...turn, ...offer });
        })
        .catch((error: unknown) => {
          if (!turn.recovering && !isRedisFault(error))
            partition.logger.error({ worker: context.profile.id }, `${messageOf(error)}; retrying`);
        });
      if (result) {
        this.#accept(turn, result, askedAt);
        return;
      }

      // Other partitions may still be reachable, and can use the slots meanwhile.
      this.#backlog = false;
      this.slots.release(turn.slots);
      const owesReports = turn.reports.length > 0 && context.phase === 'draining';
      if (context.phase !== 'working' && !owesReports) return;
      await sleep(backoffMs(++failures));
    }
  }

  #accept(
    turn: Turn,
    { grants, unreadable, handovers, processes, readyIn }: TurnResult,
    askedAt: number,
  ): void {
    const slots = turn.recovering ? this.slots.take(grants.length) : turn.slots;
    const surplus = grants.splice(slots);
    this.#inHand += grants.length + surplus.length + unreadable.length;
    this.#consumer.run(grants, (grant) => this.#run(grant, askedAt));
    this.#consumer.finish(handovers, turn.token);
    for (const grant of surplus) void this.#handBack(grant);
    for (const lease of unreadable) void this.#report({ ...lease, ...NOT_JSON });
    for (let count = 0; count < processes; count++) void this.#warm();
    this.slots.release(slots - grants.length - processes);
    this.#backlog = readyIn === 0;
    if (readyIn) this.wakeIn(readyIn);
  }

  async #run(grant: Grant, askedAt: number): Promise<void> {
    const report = await this.context.resources.use(grant, () => this.attempt(grant, askedAt));
    this.slots.release(1);
    return this.#report(report);
  }

  #handBack(grant: Grant): Promise<void> {
    const { task, token } = grant;
    return this.context.resources.use(grant, () =>
      this.#report({ task, token, cause: 'Shutdown' }),
    );
  }

  #report(report: Lease & Report): Promise<void> {
    this.#schedule();
    return new Promise((onSent) => this.#reports.push({ report, onSent }));
  }

  /** The run that needs the process keeps a slot meanwhile. */
  async #warm(): Promise<void> {
    await this.context.resources.warm(this.context.phase === 'working');
    this.slots.release(1);
  }

  async #listen(): Promise<void> {
    if (this.#listening || this.context.phase !== 'working') return;
    this.#listening = true;
    await this.#consumer.waitForMarker();
    this.#listening = false;
    this.#holdsMarker = true;
    this.wake();
  }
}
