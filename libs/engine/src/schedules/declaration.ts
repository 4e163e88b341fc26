import { CronledgerError, type DefinitionSet, type Resource, type Schedule, SECOND } from '#core';
import { declare, type Roster, type Store } from '#redis';
import type { Service } from '../service.js';
import { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { apply } from './apply.js';

const LEASE_MS = 10 * SECOND;
const BEAT_MS = SECOND / 2;

type Declared = [schedules: [string, Schedule][], resources: [string, Resource][]];

/**
 * One replica's word on what its application's schedules are. For each name, the definition in
 * force is that of the most recently started live replica that declares it, and a name that none
 * declares is removed. Every replica applies that same answer, fenced by the roster's version.
 */
export class Declaration implements Service {
  readonly id = newProcessId();
  readonly #text: string;
  #loop: Loop | undefined;
  #startedAt: number | undefined;
  #applied: string | undefined;
  #stopping: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly owner: string,
    { schedules, resources }: DefinitionSet,
    private readonly adopt?: boolean,
  ) {
    this.#text = JSON.stringify([[...schedules], [...resources]] satisfies Declared);
  }

  get healthy(): boolean {
    return this.#loop?.progressing ?? false;
  }

  /** Resolves once these definitions, or a newer replica's, are in force. */
  async start(): Promise<void> {
    try {
      while (this.#applied === undefined) await this.#beat();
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
    await this.#tell({ leave: true }).catch(() => undefined);
  }

  async #beat(): Promise<number> {
    let roster = await this.#tell({});
    if (!roster.joined) roster = await this.#tell({ declaration: this.#text });
    this.#startedAt = roster.startedAt;
    if (!roster.declarations) return BEAT_MS;

    const all = roster.declarations.map((text) => JSON.parse(text) as Declared);
    const { owner, adopt } = this;
    const set = {
      owner,
      schedules: new Map(all.flatMap(([schedules]) => schedules)),
      resources: new Map(all.flatMap(([, resources]) => resources)),
    };
    // After a flush, until every replica has had time to say again what it declares.
    const restore = performance.now() - this.store.lostAt < LEASE_MS;
    try {
      await apply(this.store, {
        sets: [set],
        prune: !restore,
        restore,
        adopt,
        roster: { owner, version: roster.version },
      });
    } catch (error) {
      if (error instanceof CronledgerError && error.code === 'Contended') return 0;
      throw error;
    }
    this.#applied = restore ? '' : roster.version;
    return BEAT_MS;
  }

  #tell(request: { declaration?: string; leave?: true }): Promise<Roster> {
    const self = {
      owner: this.owner,
      replica: this.id,
      startedAt: this.#startedAt,
      leaseMs: LEASE_MS,
    };
    return declare(this.store, { ...self, known: this.#applied, ...request });
  }
}
