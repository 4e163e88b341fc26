import {
  CronledgerError,
  type DefinitionSet,
  describeProblem,
  noticesOfSets,
  pathOfCalendarOrWindow,
  type CalendarOrWindow,
  type Schedule,
  SECOND,
} from '#core';
import { declare, type Partition, type Replicas, type Store } from '#redis';
import type { Service } from '../service.js';
import { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { applyTo } from './apply.js';

const LEASE_MS = 10 * SECOND;
const BEAT_MS = SECOND / 2;

type Declared = [
  schedules: [string, Schedule][],
  calendarsAndWindows: [string, CalendarOrWindow][],
];

/**
 * One replica's word on what its application's schedules are. For each name, the definition in
 * force is that of the most recently started live replica that declares it, and a name that none
 * declares is removed. Every replica applies that same answer, fenced by the version of the
 * set of replicas.
 */
export class Declaration implements Service {
  readonly id = newProcessId();
  readonly #text: string;
  readonly #names: string[];
  #loop: Loop | undefined;
  #startedAt: number | undefined;
  /** Each partition tracks the replicas itself, as a fence holds only within one. */
  readonly #applied = new Map<Partition, string>();
  #stopping: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly owner: string,
    set: DefinitionSet,
    private readonly adopt?: boolean,
  ) {
    const { schedules, calendarsAndWindows } = set;
    for (const notice of noticesOfSets([set], Date.now()).notices)
      store.logger.warn({ owner }, describeProblem(notice));
    this.#names = [
      ...schedules.keys(),
      ...[...calendarsAndWindows.keys()].map((id) => pathOfCalendarOrWindow(id)[1]),
    ];
    this.#text = JSON.stringify([[...schedules], [...calendarsAndWindows]] satisfies Declared);
  }

  get healthy(): boolean {
    return this.#loop?.progressing ?? false;
  }

  get alive(): boolean {
    return this.#loop?.turning ?? true;
  }

  /** Resolves once these definitions, or a newer replica's, are in force. */
  async start(): Promise<void> {
    try {
      while (this.#applied.size < this.store.partitions.length) await this.#beat();
    } catch (error) {
      await this.stop();
      throw error;
    }
    this.#loop = new Loop('declaration of schedules', this.store.logger, () => this.#beat());
  }

  /** Removes nothing itself, so an application's schedules outlast its last replica. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    await this.#loop?.stop();
    // If this fails, the lease runs out by itself.
    await Promise.allSettled(
      this.store.partitions.map((partition) => this.#report(partition, { leave: true })),
    );
  }

  async #beat(): Promise<number> {
    const waits = [];
    for (const partition of this.store.partitions) waits.push(await this.#beatIn(partition));
    return Math.min(...waits);
  }

  async #beatIn(partition: Partition): Promise<number> {
    let replicas = await this.#report(partition, {});
    if (!replicas.joined) replicas = await this.#report(partition, { declaration: this.#text });
    this.#startedAt = replicas.startedAt;
    if (!replicas.declarations) return BEAT_MS;

    const all = replicas.declarations.map((text) => JSON.parse(text) as Declared);
    const { owner, adopt } = this;
    const set = {
      owner,
      schedules: new Map(all.flatMap(([schedules]) => schedules)),
      calendarsAndWindows: new Map(all.flatMap(([, calendarsAndWindows]) => calendarsAndWindows)),
    };
    // After a flush, until every replica has had time to say again what it declares.
    const restore = performance.now() - this.store.lostAt < LEASE_MS;
    // Only a starting replica contests a name, and only its own: one may have moved to another owner.
    const insistOn = new Set(this.#applied.has(partition) ? [] : this.#names);
    try {
      await applyTo(this.store, partition, {
        sets: [set],
        prune: !restore,
        restore,
        adopt,
        insistOn,
        replicas: { owner, version: replicas.version },
      });
    } catch (error) {
      if (error instanceof CronledgerError && error.code === 'Contended') return 0;
      throw error;
    }
    this.#applied.set(partition, restore ? '' : replicas.version);
    return BEAT_MS;
  }

  #report(
    partition: Partition,
    request: { declaration?: string; leave?: true },
  ): Promise<Replicas> {
    const self = {
      owner: this.owner,
      replica: this.id,
      startedAt: this.#startedAt,
      leaseMs: LEASE_MS,
    };
    return declare(partition, { ...self, known: this.#applied.get(partition), ...request });
  }
}
