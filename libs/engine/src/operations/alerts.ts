import { z } from 'zod';
import { describeSpan, is, isHttpUrl, SECOND } from '#core';
import {
  type AlertTurn,
  type AlertTurnResult,
  isRedisFault,
  type Partition,
  type Store,
  takeAlertTurn,
} from '#redis';
import type { Service } from '../service.js';
import { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { type Alert, alertOf, countForPost, describeDropped, postOf } from './alert-posts.js';
import { overview } from './overview.js';
import { diagnose } from './diagnostics.js';
import { type Answer, REQUEST_MS, Webhook } from './webhook.js';

/** The options of `startAlerts`. */
export interface AlertOptions {
  /** Where alerts are posted. It is neither stored nor logged. */
  webhook: string;
  /** How long a schedule must be overdue, or a worker missing, before an alert is sent. `15s` by default. */
  after?: string | number;
}

export const alertOptions = is.strict({
  webhook: is.text.refine(
    (url) => isHttpUrl(url) && !new URL(url).username,
    'expected an http:// or https:// URL without credentials',
  ),
  after: z.optional(is.duration),
});

const POLL_MS = SECOND;
const MAX_ALERTS_A_POST = 100;

// Longer than a request, so that two processes do not both send one alert.
const LEASE_MS = 2.5 * REQUEST_MS;

interface Waiting {
  partition: Partition;
  stored: string;
  alert: Alert;
}

/** What one post tells. */
interface Batch {
  waiting: Waiting[];
  dropped: Map<Partition, number>;
}

type Turn = Omit<AlertTurn, 'sender' | 'leaseMs'>;

/**
 * Posts alerts. Any number of processes may run one. The holder of the first partition's lease sends
 * for all partitions, so that the webhook sees one pace, and Redis remembers what was told.
 */
export class Alerts implements Service {
  readonly id = newProcessId();
  readonly #webhook: Webhook;
  /** What Redis has yet to hear of the latest post. No other is made until it has. */
  readonly #unrecorded = new Map<Partition, Turn>();
  /** One that the webhook may have taken, and so is sent again unchanged, with the same key. */
  #inDoubt: Batch | undefined;
  #batchLimit = MAX_ALERTS_A_POST;
  #loop: Loop | undefined;
  #loggedStatus: Answer['status'] | undefined;
  #checkedAt = -Infinity;

  constructor(
    private readonly store: Store,
    webhook: string,
    private readonly graceMs = 15 * SECOND,
  ) {
    this.#webhook = new Webhook(webhook);
  }

  get healthy(): boolean {
    return this.#loop?.progressing ?? true;
  }

  get alive(): boolean {
    return this.#loop?.turning ?? true;
  }

  /** Resolves once Redis keeps alerts, so that no failure from then on is missed, or has failed to answer. */
  async start(): Promise<void> {
    await this.#inEachPartition({ resign: true });
    this.#loop = new Loop('sender of alerts', this.store.logger, () => this.#pass());
  }

  async stop(): Promise<void> {
    await this.#loop?.stop();
    // If this fails, the lease runs out by itself.
    await this.#record()
      .then(() => this.#inEachPartition({ resign: true }))
      .catch(() => undefined);
  }

  async #pass(): Promise<number> {
    const { home } = this.store;
    await this.#record();
    const { held, waitMs } = await this.#turn(home, {});
    if (!held) {
      this.#inDoubt = undefined;
      return POLL_MS;
    }
    if (performance.now() - this.#checkedAt >= POLL_MS) {
      this.#checkedAt = performance.now();
      await this.#turn(home, { conditions: await this.#conditions(), graceMs: this.graceMs });
    }
    if (waitMs > 0) return Math.min(waitMs, POLL_MS);
    // Asked for in any case, as a partition keeps alerts only while someone asks.
    const next = await this.#nextBatch();
    const batch = this.#inDoubt ?? next;
    if (!batch) return POLL_MS;
    await this.#deliver(batch);
    return 0;
  }

  async #conditions(): Promise<AlertTurn['conditions']> {
    const diagnostics = diagnose(await overview(this.store));
    const about = (...checks: string[]): string | undefined =>
      diagnostics
        .filter(({ check }) => checks.includes(check))
        .slice(0, 5)
        .map(({ message }) => message)
        .join('; ') || undefined;
    return { ScheduleOverdue: about('overdue'), NoWorker: about('workers', 'handlers', 'queues') };
  }

  async #nextBatch(): Promise<Batch | undefined> {
    const turns = await this.#inEachPartition({ limit: MAX_ALERTS_A_POST });
    const waiting = turns
      .flatMap(([partition, { alerts }]) => alerts.flatMap((one) => this.#read(partition, one)))
      .sort((a, b) => Date.parse(a.alert.at) - Date.parse(b.alert.at));
    if (waiting.length === 0) {
      this.#batchLimit = MAX_ALERTS_A_POST;
      return undefined;
    }
    const count = Math.min(countForPost(waiting.map(({ alert }) => alert)), this.#batchLimit);
    return {
      waiting: waiting.slice(0, count),
      dropped: new Map(turns.map(([partition, { dropped }]) => [partition, dropped])),
    };
  }

  #read(partition: Partition, stored: string): Waiting[] {
    try {
      return [{ partition, stored, alert: alertOf(stored, this.store.prefix) }];
    } catch {
      this.store.logger.error({ alert: stored }, 'dropping an alert whose record is damaged');
      this.#markDelivered(partition, [stored], 0);
      return [];
    }
  }

  async #deliver(batch: Batch): Promise<void> {
    const { logger, home } = this.store;
    const alerts = batch.waiting.map(({ alert }) => alert);
    const dropped = [...batch.dropped.values()].reduce((sum, count) => sum + count, 0);
    const answer = await this.#webhook.send(postOf(alerts, dropped, this.store.prefix));
    const { outcome, waitMs } = answer;
    this.#log(answer, alerts);
    this.#inDoubt = outcome === 'failed' ? batch : undefined;
    if (outcome === 'refused' && alerts.length > 1) {
      // The post may be too large, or one alert in it at fault, which must not cost the others.
      this.#batchLimit = Math.ceil(alerts.length / 2);
    } else if (outcome === 'accepted' || outcome === 'refused') {
      if (outcome === 'refused') this.#batchLimit = MAX_ALERTS_A_POST;
      if (dropped > 0) logger.error({}, describeDropped(dropped));
      for (const [partition, count] of batch.dropped) {
        const own = batch.waiting.filter((one) => one.partition === partition);
        const stored = own.map((one) => one.stored);
        if (stored.length + count > 0) this.#markDelivered(partition, stored, count);
      }
    }
    this.#unrecorded.set(home, { ...this.#unrecorded.get(home), pauseMs: waitMs });
  }

  #log({ outcome, status, waitMs }: Answer, [first, ...others]: Alert[]): void {
    const { logger } = this.store;
    const answered = `the alert webhook answered ${status}`;
    if (outcome === 'refused' && others.length === 0)
      logger.error({ alert: first?.message }, `${answered}; dropping that alert`);
    else if (outcome !== 'accepted' && status !== this.#loggedStatus)
      logger.error({}, `${answered}; retrying in ${describeSpan(waitMs)}`);
    this.#loggedStatus = status;
  }

  #markDelivered(partition: Partition, stored: string[], dropped: number): void {
    const earlier = this.#unrecorded.get(partition)?.delivered?.alerts ?? [];
    this.#unrecorded.set(partition, { delivered: { alerts: [...earlier, ...stored], dropped } });
  }

  async #record(): Promise<void> {
    for (const [partition, turn] of this.#unrecorded) {
      await this.#turn(partition, turn);
      this.#unrecorded.delete(partition);
    }
  }

  /** Leaves out a partition whose server is at fault, so that the others' alerts still go. */
  async #inEachPartition(turn: Turn): Promise<[Partition, AlertTurnResult][]> {
    const results: [Partition, AlertTurnResult][] = [];
    const take = async (partition: Partition): Promise<void> => {
      try {
        results.push([partition, await this.#turn(partition, turn)]);
      } catch (error) {
        if (!isRedisFault(error)) throw error;
      }
    };
    await Promise.all(this.store.partitions.map(take));
    return results;
  }

  #turn(partition: Partition, turn: Turn): Promise<AlertTurnResult> {
    return takeAlertTurn(partition, { sender: this.id, leaseMs: LEASE_MS, ...turn });
  }
}
