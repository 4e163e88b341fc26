import { groupBy, toIso, type WaitReason } from '#core';
import {
  decodeGroupLimits,
  type GroupLimits,
  listOf,
  type QueueLimits,
  type QueueLoad,
  type Some,
} from '#redis';
import type { ProcessStatus } from './presence.js';

/** All the limits that are set on a queue. */
export interface QueueSettings extends QueueLimits {
  /** The limits of each of its groups, where a group has none of its own. Absent if there are none. */
  perGroup?: GroupLimits;
  /** How many partitions the ledger has. `concurrency` and `rateLimit` hold in each of them. */
  partitions: number;
}

/** One queue as it stands, summed over the partitions. */
export interface QueueStatus {
  /** The queue's name. */
  name: string;
  /** Whether it is paused, in any partition. */
  paused: boolean;
  /** When its rate limit, or a handler's hold on it or on its runs without a group, ends. Null if none holds now. */
  limitedUntil: string | null;
  /** How many runs are due and not started. */
  waiting: number;
  /** How many of those no worker could start now, because of a pause, a hold or their group's limits. */
  held: number;
  /** How many attempts are under way. */
  running: number;
  /** How many runs are not yet due, or are held back by another run. */
  later: number;
  /** How long the oldest due run has waited, leaving out those that their group holds back. */
  ageMs: number;
  /** How many live workers take runs from it. */
  workers: number;
  /** Whether it has a concurrency limit or a rate limit of its own. */
  limited: boolean;
  /** Its limits. */
  limits: QueueSettings;
  /** How many groups have runs that are yet to start. A group counts in each partition that has some. */
  groups: number;
  /** Its paused groups, with the three that have been paused for longest. */
  pausedGroups: Some<{ name: string; since: string }>;
  /** The runs that no live worker can take. `needs` is a job's name, `command` or `http`. */
  unserved: { needs: string; reason: WaitReason; count: number }[];
}

interface Context {
  now: number;
  partitions: number;
  processes: ProcessStatus[];
}

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

/** Adds up what the partitions have of each queue, in the order of the names. */
export function toQueueStatuses(loads: QueueLoad[], context: Context): QueueStatus[] {
  return [...groupBy(loads, ({ name }) => name).values()]
    .map((own) => toStatus(own, context))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function toStatus(loads: QueueLoad[], { now, partitions, processes }: Context): QueueStatus {
  // Every partition is given the same settings, so the first speaks for all.
  const { name, concurrency = null, rateLimit = null, ...first } = loads[0] as QueueLoad;
  const total = (field: 'waiting' | 'held' | 'running' | 'later' | 'groups'): number =>
    sum(loads.map((load) => load[field]));
  const unserved = groupBy(
    loads.flatMap((load) => listOf(load.unserved)),
    ({ needs, reason }) => `${reason} ${needs}`,
  );
  const ends = loads.flatMap(({ limitedUntil }) => limitedUntil ?? []);
  return {
    name,
    paused: loads.some(({ paused }) => paused),
    limitedUntil: ends.length > 0 ? toIso(Math.max(...ends)) : null,
    waiting: total('waiting'),
    held: total('held'),
    running: total('running'),
    later: total('later'),
    ageMs: now - Math.min(...loads.map(({ oldest = now }) => oldest)),
    workers: processes.filter(
      (one) => one.role === 'worker' && !one.draining && one.queues.includes(name),
    ).length,
    limited: loads.some((load) => (load.concurrency ?? load.rateLimit) !== undefined),
    limits: {
      concurrency,
      rateLimit,
      ...(first.perGroup && { perGroup: decodeGroupLimits(first.perGroup) }),
      partitions,
    },
    groups: total('groups'),
    pausedGroups: {
      count: first.pausedGroups.count,
      first: listOf(first.pausedGroups.first).map((one) => ({ ...one, since: toIso(one.since) })),
    },
    unserved: [...unserved.values()].flatMap((same) =>
      same.slice(0, 1).map((one) => ({ ...one, count: sum(same.map(({ count }) => count)) })),
    ),
  };
}
