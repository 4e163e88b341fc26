import { batches, groupBy, type HeldReason } from '#core';
import type { Partition } from './partition.js';
import { timeOrNull } from './run-record.js';
import { compareBytes } from './scatter.js';
import type { EncodedChanges, EncodedLimits, GroupView } from './scripts/groups.js';
import { listOf } from './scripts/lua-list.js';
import type { Store } from './store.js';

/** The limits of a group, across all workers. Null is no limit. */
export interface GroupLimits {
  /** How many of its attempts may be under way at once. */
  concurrency: number | null;
  /** At most `max` of its attempts start within any `duration` of milliseconds. */
  rateLimit: { max: number; duration: number } | null;
  /** Whether its runs go one at a time, in the order in which they fell due. */
  ordered: boolean;
  /** How many runs it may start in one turn. */
  weight: number;
}

/** A group of one queue, as it stands. */
export interface GroupStatus {
  /** The group's name. */
  name: string;
  /** How many of its runs are due and not running. */
  waiting: number;
  /** Since when the longest-waiting of those has been due, for its first attempt or its next. */
  waitingSince: string | null;
  /** How many are not due yet. */
  scheduled: number;
  /** How many of its attempts are under way. */
  running: number;
  /** Whether it is paused. */
  paused: boolean;
  /** Why the group could start no further run now, if that is so. */
  reason: HeldReason | null;
  /** When its rate limit, or a handler's hold, next lets a run start. */
  limitedUntil: string | null;
  /** The limits in force. */
  limits: GroupLimits;
  /** Which of those are its own. The others are the queue's. */
  ownLimits: (keyof GroupLimits)[];
}

/** What is left out stays as it is, and null removes a limit. */
export type GroupChanges = { [Name in keyof GroupLimits]?: GroupLimits[Name] | null };

/** Where a page of groups ended. */
export type GroupPosition = Pick<GroupStatus, 'name' | 'waiting' | 'scheduled'>;

const GROUPS_A_CALL = 500;

const NO_LIMITS = { concurrency: null, rateLimit: null, ordered: null, weight: null };

const OWN_FIELDS = {
  concurrency: 'concurrency',
  rateLimit: 'max',
  ordered: 'ordered',
  weight: 'weight',
} as const;

const REASONS = {
  paused: 'GroupPaused',
  hold: 'RateLimited',
  rateLimit: 'RateLimited',
  concurrency: 'GroupLimit',
  ordered: 'GroupLimit',
} as const;

/** Changes what a queue allows each group, and resolves to that, unless it sets no limit. */
export async function limitGroups(
  store: Store,
  queue: string,
  changes: GroupChanges | null | undefined,
): Promise<GroupLimits | undefined> {
  const limits = changes === undefined ? undefined : encodeChanges(changes ?? NO_LIMITS);
  const [own] = await Promise.all(
    store.partitions.map(async (partition) => {
      let { result } = await partition.call('limit-groups', { queue, limits });
      while (result.cursor)
        ({ result } = await partition.call('limit-groups', { queue, cursor: result.cursor }));
      return result.limits;
    }),
  );
  return own && decodeGroupLimits(own);
}

/** Every partition is told, as a group's schedules may be in any. */
export async function changeGroup(
  store: Store,
  queue: string,
  name: string,
  { limits, paused }: { limits?: GroupChanges | null; paused?: boolean },
): Promise<GroupStatus> {
  const encoded = limits === undefined ? undefined : encodeChanges(limits ?? NO_LIMITS);
  const views = await Promise.all(
    homeFirst(store, name).map(
      async (partition) =>
        (await partition.call('change-group', { queue, name, limits: encoded, paused })).result,
    ),
  );
  return toStatus(views);
}

/** Largest backlog first. */
export async function listGroups(
  store: Store,
  queue: string,
  limit: number,
  last?: GroupPosition,
): Promise<GroupStatus[]> {
  const after = last && { name: last.name, backlog: backlogOf(last) };
  if (store.partitions.length === 1)
    return (await readGroups(store.home, { queue, limit, after })).map((view) => toStatus([view]));

  // A group may have runs in several partitions, so each partition only puts names forward.
  const found = new Map<string, GroupStatus>();
  await Promise.all(
    store.partitions.map(async (partition) => {
      for (let from = after, count = 0; count < limit;) {
        const page = await readGroups(partition, { queue, limit, after: from });
        const names = page.map(({ name }) => name);
        for (const group of await findGroups(store, queue, names)) {
          if (last && compare(group, last) <= 0) continue;
          found.set(group.name, group);
          count++;
        }
        if (page.length < limit) return;
        from = page.at(-1);
      }
    }),
  );
  return [...found.values()].sort(compare).slice(0, limit);
}

/** In the same order. It reads every paused group, as they are indexed by when they were paused. */
export async function listPausedGroups(
  store: Store,
  queue: string,
  limit: number,
  last?: GroupPosition,
): Promise<GroupStatus[]> {
  const { result } = await store.home.call('read-paused-groups', { queue });
  const groups: GroupStatus[] = [];
  for (const names of batches(listOf(result), GROUPS_A_CALL))
    groups.push(...(await findGroups(store, queue, names)));
  return groups
    .filter((group) => group.paused && (!last || compare(group, last) > 0))
    .sort(compare)
    .slice(0, limit);
}

/** Those of the named groups that have runs or settings. */
export async function findGroups(
  store: Store,
  queue: string,
  names: string[],
): Promise<GroupStatus[]> {
  const pages = await Promise.all(
    store.partitions.map(async (partition) =>
      (await readGroups(partition, { queue, names })).map((view) => ({ view, partition })),
    ),
  );
  return [...groupBy(pages.flat(), ({ view }) => view.name)].map(([name, all]) => {
    const home = store.partitionOfGroup(name);
    all.sort((a, b) => Number(b.partition === home) - Number(a.partition === home));
    return toStatus(all.map(({ view }) => view));
  });
}

async function readGroups(
  partition: Partition,
  input: Parameters<typeof partition.call<'read-groups'>>[1],
): Promise<GroupView[]> {
  return listOf((await partition.call('read-groups', input)).result);
}

function homeFirst(store: Store, name: string): Partition[] {
  return [...new Set([store.partitionOfGroup(name), ...store.partitions])];
}

function backlogOf({ waiting, scheduled }: GroupPosition): number {
  return waiting + scheduled;
}

function compare(a: GroupPosition, b: GroupPosition): number {
  return backlogOf(b) - backlogOf(a) || compareBytes(a.name, b.name);
}

/** Adds up what partitions have of one group. The first speaks for its limits. */
function toStatus(views: GroupView[]): GroupStatus {
  const { name, limits, own = {}, reached, endsAt } = views[0] as GroupView;
  const sum = (count: (view: GroupView) => number): number =>
    views.reduce((total, view) => total + count(view), 0);
  const running = sum((view) => view.running);
  const limit = reached ?? (limits.ordered && running > 0 ? 'ordered' : undefined);
  const waits = views.flatMap(({ waitingSince }) => waitingSince ?? []);
  return {
    name,
    waiting: sum(({ backlog, scheduled }) => backlog - scheduled),
    waitingSince: timeOrNull(waits.length > 0 ? Math.min(...waits) : undefined),
    scheduled: sum(({ scheduled }) => scheduled),
    running,
    paused: reached === 'paused',
    reason: limit ? REASONS[limit] : null,
    limitedUntil: timeOrNull(endsAt),
    limits: decodeGroupLimits(limits),
    ownLimits: (Object.keys(OWN_FIELDS) as (keyof GroupLimits)[]).filter(
      (field) => OWN_FIELDS[field] in own,
    ),
  };
}

function encodeChanges({ concurrency, rateLimit, ordered, weight }: GroupChanges): EncodedChanges {
  return {
    concurrency: concurrency !== null && concurrency,
    max: rateLimit !== null && rateLimit?.max,
    duration: rateLimit !== null && rateLimit?.duration,
    ordered: ordered !== null && (ordered === undefined ? undefined : Number(ordered)),
    weight: weight !== null && weight,
  };
}

export function decodeGroupLimits({
  concurrency,
  max,
  duration,
  ordered,
  weight,
}: EncodedLimits): GroupLimits {
  return {
    concurrency: concurrency ?? null,
    rateLimit: max && duration ? { max, duration } : null,
    ordered: ordered === 1,
    weight: weight ?? 1,
  };
}
