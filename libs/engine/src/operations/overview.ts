import { groupBy, LOOKAHEAD, type RunReason, SECOND, toIso } from '#core';
import {
  describeDamage,
  type PartitionOverview,
  type QueueLoad,
  readOverview,
  type Some,
  type Store,
  timeOrNull,
} from '#redis';
import { listProcesses, type ProcessStatus } from './presence.js';

/** The load on one queue. */
export interface QueueStatus extends Omit<QueueLoad, 'oldest'> {
  /** How long the oldest due run has waited. */
  ageMs: number;
  /** How many live workers take runs from it. */
  workers: number;
}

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
  /** The schedules and jobs that have failed and not succeeded since. */
  failing: Some<{
    schedule: string | null;
    job: string | null;
    since: string;
    count: number;
    run: string;
    reason: RunReason;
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
  const loads = groupBy(
    parts.flatMap(({ queues }) => queues),
    ({ name }) => name,
  );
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
    damage: all(
      ({ damage }) => ({ count: damage.length, first: damage }),
      (item) => ({ message: describeDamage(item), at: toIso(item.at) }),
    ),
    full: parts.some(({ full }) => full),
    queues: [...loads]
      .map(([name, own]) => queueStatus(name, own, processes, now))
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
    processes,
  };
}

function queueStatus(
  name: string,
  loads: QueueLoad[],
  processes: ProcessStatus[],
  now: number,
): QueueStatus {
  const unserved = groupBy(
    loads.flatMap((load) => load.unserved),
    ({ needs, reason }) => `${reason} ${needs}`,
  );
  return {
    name,
    waiting: sum(loads.map(({ waiting }) => waiting)),
    running: sum(loads.map(({ running }) => running)),
    later: sum(loads.map(({ later }) => later)),
    ageMs: now - Math.min(...loads.map(({ oldest = now }) => oldest)),
    paused: loads.some(({ paused }) => paused),
    limited: loads.some(({ limited }) => limited),
    workers: processes.filter(
      (one) => one.role === 'worker' && !one.draining && one.queues.includes(name),
    ).length,
    unserved: [...unserved.values()].flatMap((same) =>
      same.slice(0, 1).map((one) => ({ ...one, count: sum(same.map(({ count }) => count)) })),
    ),
  };
}
