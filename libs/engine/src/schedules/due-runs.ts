// When a schedule's runs will really be due, counting jitter, moves, postponements and pauses.
import { heldThrough, jitterBounds, SECOND, type Timetable } from '#core';
import type { StoredSchedule } from '#redis';
import { ifReadable, timetableOf } from './rule.js';

/** A tick that is not due yet, or that is to be skipped then. */
export type PendingTick = NonNullable<StoredSchedule['staged']>[number];

// How many more ticks are looked at, once there are enough, in case one of them is due earlier.
const MAX_OVERTAKERS = 400;

// A producer may be far behind.
const MAX_UNPRODUCED = 5000;

/** The ticks whose own time has passed but that are not due yet, whether or not a producer has reached them. */
export function passedTicks(
  stored: StoredSchedule,
  timetable: Timetable,
  now: number,
): PendingTick[] {
  const { cursor, staged = [], exceptions = {} } = stored;
  const unproduced = new Set(Object.keys(exceptions).map(Number));
  let at = Math.max(cursor, now - timetable.lag);
  for (let count = 0; at < now && count < MAX_UNPRODUCED; count++) {
    at = timetable.next(at, now)?.at ?? Infinity;
    unproduced.add(at);
  }
  return [...unproduced]
    .filter((tick) => tick > cursor && tick <= now)
    .flatMap((tick) => pendingAt(stored, timetable, tick) ?? [])
    .concat(staged)
    .filter(({ dueAt }) => dueAt > now)
    .sort(byDueTime);
}

/** The first `count` ticks that will run after `now` and up to `until`, by when they are due. */
export function dueRuns(
  stored: StoredSchedule,
  now: number,
  { count, until = Infinity }: { count: number; until?: number },
): PendingTick[] {
  // A host that cannot read the rule can still show the rest.
  const timetable = stored.halted ? undefined : ifReadable(() => timetableOf(stored));
  if (!timetable) return [];
  const pausedThrough = heldThrough({}, stored);
  const found = new Map<number, PendingTick>();
  const add = (tick: PendingTick | undefined): void => {
    if (tick && !tick.skipped && tick.dueAt > Math.max(now, pausedThrough) && tick.dueAt <= until)
      found.set(tick.at, tick);
  };
  const first = (): PendingTick[] => [...found.values()].sort(byDueTime).slice(0, count);

  passedTicks(stored, timetable, now).forEach(add);
  for (const at of Object.keys(stored.exceptions ?? {}).map(Number))
    if (at > now) add(pendingAt(stored, timetable, at));

  const leastDelay = jitterBounds(stored.definition).min * SECOND - timetable.lead;
  let at = Math.max(now, stored.stalledUntil ?? 0, heldThrough(stored.definition, stored));
  let last = until - leastDelay;
  for (let extra = 0; at < last && extra < MAX_OVERTAKERS;) {
    at = timetable.next(at, until - leastDelay)?.at ?? Infinity;
    if (at < Infinity) add(pendingAt(stored, timetable, at));
    if (found.size >= count && extra++ === 0) last = (first().at(-1)?.dueAt ?? until) - leastDelay;
  }
  return first();
}

/** The ticks to come that an operator has postponed to `dueAt`, or has skipped, in their order. */
export function movesOf(
  { exceptions = {}, staged = [] }: StoredSchedule,
  now: number,
): { at: number; dueAt?: number }[] {
  const moves = Object.entries(exceptions).flatMap(([tick, exception]) => {
    const [at, dueAt] = [Number(tick), 'dueAt' in exception ? exception.dueAt : undefined];
    return 'settled' in exception || (dueAt ?? at) <= now ? [] : { at, dueAt };
  });
  for (const { at, dueAt, skipped, postponed } of staged)
    if ((skipped ?? postponed) && !(at in exceptions))
      moves.push({ at, dueAt: postponed ? dueAt : undefined });
  return moves.sort((a, b) => a.at - b.at);
}

const byDueTime = (a: PendingTick, b: PendingTick): number => a.dueAt - b.dueAt || a.at - b.at;

/** Nothing if the tick is excluded, is suspended or has had its outcome. */
function pendingAt(
  stored: StoredSchedule,
  timetable: Timetable,
  at: number,
): PendingTick | undefined {
  const exception = stored.exceptions?.[at];
  if (stored.definition.suspend || timetable.rule.next(at - 1)?.at !== at) return undefined;
  if (exception && 'dueAt' in exception) return { at, dueAt: exception.dueAt, postponed: true };
  if (exception) return 'skip' in exception ? { at, dueAt: at, skipped: true } : undefined;
  const dueAt = at > heldThrough({}, stored) ? timetable.dueAt(at) : undefined;
  return dueAt === undefined ? undefined : { at, dueAt };
}
