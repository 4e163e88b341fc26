import { LOOKAHEAD, type RunReason, SECOND, toIso } from '#core';
import {
  describeDamage,
  type PartitionOverview,
  readOverview,
  type Some,
  type Store,
  timeOrNull,
} from '#redis';
import { firstLinesOf } from '../executors/thrown.js';
import { listProcesses, type ProcessStatus } from './presence.js';
import { type QueueStatus, toQueueStatuses } from './queue-status.js';

/** The state of a whole ledger. Each `first` has at most 20 items. */
export interface Overview {
  /** The time by Redis's clock. */
  now: string;
  /** How many schedules there are. */
  schedules: number;
  /** The schedules with a tick that no producer has reached in time. */
  overdue: Some<{ schedule: string; tick: string | null }>;
  /** The schedules that the producer cannot work on, and why. */
  halted: Some<{ schedule: string; why: string }>;
  /** The schedules whose ticks up to `until` got their outcomes while Redis's clock was ahead. */
  stalled: Some<{ schedule: string; until: string }>;
  /** The jobs that have failed and not succeeded since, and the schedules with no success of the failed tick or a later one. */
  failing: Some<{
    schedule: string | null;
    job: string | null;
    since: string;
    count: number;
    run: string;
    reason: RunReason;
  }>;
  /** The unfinished runs whose latest attempt failed, those of schedules first. */
  retrying: Some<{
    schedule: string | null;
    job: string | null;
    run: string;
    attempts: number;
    cause: string | null;
    error: string | null;
  }>;
  /** What processes have found wrong with the stored data, since the last repair. */
  damage: Some<{ message: string; at: string }>;
  /** Whether Redis is at `maxmemory`, and so refuses new work. */
  full: boolean;
  /** The load on each queue. */
  queues: QueueStatus[];
  /** The live producers and workers. */
  processes: ProcessStatus[];
}

const LISTED = 20;

// A producer is meant to look at a schedule LOOKAHEAD before its tick.
const OVERDUE_MS = LOOKAHEAD + 2 * SECOND;

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

export async function overview(store: Store): Promise<Overview> {
  const [processes, ...parts] = await Promise.all([
    listProcesses(store),
    ...store.partitions.map((partition) =>
      readOverview(partition, { limit: LISTED, overdueMs: OVERDUE_MS }),
    ),
  ]);
  const now = Math.max(...parts.map((part) => part.now));
  const all = <Item, Shown>(
    pick: (part: PartitionOverview) => Some<Item>,
    show: (item: Item) => Shown,
  ): Some<Shown> => ({
    count: sum(parts.map((part) => pick(part).count)),
    first: parts
      .flatMap((part) => pick(part).first)
      .slice(0, LISTED)
      .map(show),
  });
  return {
    now: toIso(now),
    schedules: sum(parts.map(({ schedules }) => schedules)),
    overdue: all(
      (part) => part.overdue,
      ({ schedule, tick }) => ({ schedule, tick: timeOrNull(tick) }),
    ),
    halted: all(
      (part) => part.halted,
      (item) => item,
    ),
    stalled: all(
      (part) => part.stalled,
      ({ schedule, until }) => ({ schedule, until: toIso(until) }),
    ),
    failing: all(
      (part) => part.failing,
      ({ schedule = null, job = null, since, count, run, reason }) => ({
        schedule,
        job,
        since: toIso(since),
        count,
        run,
        reason,
      }),
    ),
    retrying: all(
      (part) => part.retrying,
      ({ schedule = null, job = null, run, attempts, cause = null, error }) => ({
        schedule,
        job,
        run,
        attempts,
        cause,
        error: error === undefined ? null : (firstLinesOf(error)[0] ?? null),
      }),
    ),
    damage: all(
      ({ damage }) => ({ count: damage.length, first: damage }),
      (item) => ({ message: describeDamage(item), at: toIso(item.at) }),
    ),
    full: parts.some(({ full }) => full),
    queues: toQueueStatuses(
      parts.flatMap(({ queues }) => queues),
      { now, partitions: parts.length, processes },
    ),
    processes,
  };
}
