import {
  describeTiming,
  heldThrough,
  type RunReason,
  type RunState,
  type Schedule,
  toIso,
} from '#core';
import { type StoredSchedule, timeOrNull } from '#redis';
import { dueRuns, movesOf } from './due-runs.js';
import { ifReadable, timetableOf } from './rule.js';

/** A schedule's definition and present state. */
export interface ScheduleStatus {
  /** The schedule's name. */
  name: string;
  /** Who holds it. Another owner can change it only with `adopt`. */
  owner: string;
  /** The definition that is in force. */
  definition: Schedule;
  /** The rule in words. */
  rule: string;
  /** The names of the schedules that it comes after. */
  upstreams: string[];
  /** When it was first applied. */
  createdAt: string;
  /** When it was last edited. */
  updatedAt: string;
  /** The next tick that would run, by its nominal time. */
  next: string | null;
  /**
   * When its next run will really be due, counting jitter, moves, postponements and a tick that is
   * past but not yet due.
   */
  nextDueAt: string | null;
  /** The nominal time of the tick that is due at `nextDueAt`. Null if that is a start run. */
  nextDueTick: string | null;
  /** The latest `scheduledAt` of its successful runs. */
  lastSuccessfulScheduledAt: string | null;
  /** Why the producer cannot work on it, such as a zone that it cannot load. */
  halted: string | null;
  /**
   * Set if Redis's clock was ahead: its ticks up to this time already have outcomes, so they will
   * not run again.
   */
  stalledUntil: string | null;
  /** The pause that is in force, if there is one. */
  pause: { since: string; until: string | null; note: string | null } | null;
  /** The upcoming ticks that an operator has skipped, or has postponed to `dueAt`. */
  moves: { tick: string; dueAt: string | null }[];
  /** For a one-off job: its run, and its outcome once it has one, which outlasts history. */
  oneOff: { run: string; state: RunState | null; reason: RunReason | null } | null;
}

export function statusOf(stored: StoredSchedule, now: number): ScheduleStatus {
  const { name, owner, halted, oneOff, pause, startRunAt = 0 } = stored;
  const { references: _, ...definition } = stored.definition;
  const paused = pause && heldThrough({}, stored) >= now;
  const [tick] = dueRuns(stored, now, { count: 1 });
  const startsFirst =
    startRunAt > Math.max(now, heldThrough(definition, stored)) &&
    startRunAt < (tick?.dueAt ?? Infinity) &&
    !oneOff?.state;
  return {
    name,
    owner,
    definition,
    rule: ifReadable(() => describeTiming(name, definition)) ?? 'Cannot be read',
    upstreams: definition.after ?? [],
    createdAt: toIso(stored.createdAt),
    updatedAt: toIso(stored.updatedAt),
    next: timeOrNull(nextToRun(stored, now)),
    nextDueAt: timeOrNull(startsFirst ? startRunAt : tick?.dueAt),
    nextDueTick: timeOrNull(startsFirst ? undefined : tick?.at),
    lastSuccessfulScheduledAt: timeOrNull(stored.lastSuccess),
    halted: halted ?? null,
    stalledUntil: timeOrNull(stored.stalledUntil),
    pause: paused
      ? { since: toIso(pause.since), until: timeOrNull(pause.until), note: pause.note ?? null }
      : null,
    moves: movesOf(stored, now).map(({ at, dueAt }) => ({
      tick: toIso(at),
      dueAt: timeOrNull(dueAt),
    })),
    oneOff: definition.oneOff && oneOff ? { state: null, reason: null, ...oneOff } : null,
  };
}

function nextToRun(stored: StoredSchedule, now: number): number | undefined {
  const after = Math.max(stored.stalledUntil ?? now, heldThrough(stored.definition, stored));
  // A host that cannot read the rule can still show the rest.
  const timetable =
    stored.halted || after === Infinity ? undefined : ifReadable(() => timetableOf(stored));
  let at = timetable?.next(after)?.at;
  while (at !== undefined && stored.exceptions?.[at] && !('dueAt' in (stored.exceptions[at] ?? {})))
    at = timetable?.next(at)?.at;
  return at;
}
