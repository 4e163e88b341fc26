import { SECOND, toIso } from '#core';
import { announce, readProcesses, type Store, withdraw } from '#redis';
import type { Overrunning } from '../executors/overruns.js';
import { Loop } from '../support/loop.js';
import { VERSION } from '../version.js';

type Role =
  | {
      /** Whether it is a producer or a worker. */
      role: 'producer';
      /** The partitions whose lease this producer holds. */
      partitions: number[];
    }
  | {
      role: 'worker';
      /** The queues that this worker takes runs from. */
      queues: string[];
      /** The jobs that this worker has handlers for. */
      jobs: string[];
      /** The jobs whose definitions give a deadline or a timeout. */
      withDeadline: string[];
      /** Which of `command` and `http` this worker may execute. */
      allowed: string[];
      /** How many attempts this worker makes at once on each queue. */
      concurrency: number;
      /** How many attempts this worker has under way. */
      running: number;
      /** Whether this worker is shutting down. */
      draining: boolean;
      /** Absent from a worker of the first release. */
      overrunning?: Overrunning;
    };

/** A live producer or worker. Each role has only its own optional fields. */
export type ProcessStatus = Role & {
  /** The `id` of its `Service`. */
  id: string;
  /** Its release of cronledger. */
  version: string;
  /** Its version of Node. */
  node: string;
  /** The release of the time zone database, such as `2026b`. */
  zoneData: string;
  /** How far its clock is ahead of Redis's. */
  skewMs: number;
  /** When it started. */
  startedAt: string;
};

const BEAT_MS = SECOND;
const LEASE_MS = 5 * SECOND;

/** Says that a producer or worker is there, and what it is doing. */
export class Presence {
  readonly #loop: Loop;

  constructor(
    private readonly store: Store,
    private readonly id: string,
    describe: () => Role,
  ) {
    const build = {
      version: VERSION,
      node: process.versions.node,
      zoneData: process.versions.tz ?? 'unknown',
    };
    const started = performance.now();
    this.#loop = new Loop('list of processes', store.logger, async () => {
      const uptimeMs = Math.round(performance.now() - started);
      await announce(store, id, { ...describe(), ...build }, LEASE_MS, uptimeMs);
      return BEAT_MS;
    });
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    // If this fails, the lease runs out by itself.
    await withdraw(this.store, this.id).catch(() => undefined);
  }
}

export async function listProcesses(store: Store): Promise<ProcessStatus[]> {
  return (await readProcesses(store))
    .sort((a, b) => a.startedAt - b.startedAt)
    .map(({ about, startedAt, ...rest }) => ({
      ...(JSON.parse(about) as ProcessStatus),
      ...rest,
      startedAt: toIso(startedAt),
    }));
}
