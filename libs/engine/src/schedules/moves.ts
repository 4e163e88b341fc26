import {
  CronledgerError,
  DAY,
  type Exception,
  heldThrough,
  invalid,
  quote,
  readTime,
  type RunStep,
  scheduleTemplate,
  stretchBetween,
  type TickSource,
  type Time,
  type Timetable,
  toIso,
  type Zone,
} from '#core';
import type { Change, EditEntry, StoredSchedule } from '#redis';
import { operatorChange } from './changes.js';
import { movesOf, passedTicks, type PendingTick } from './due-runs.js';
import { timetableOf } from './rule.js';

/** What `pause`, `resume`, `skip`, `unskip` or `postpone` did to one schedule. */
export interface Moved {
  /** The schedule's name. */
  schedule: string;
  /** The tick that was skipped or postponed. */
  tick: string | null;
  /** When the pause ends, or when the postponed tick is due. */
  until: string | null;
}

export type Move = (
  stored: StoredSchedule,
  now: number,
) => { change: Change; moved: Moved } | undefined;

export function pausing({
  note,
  until,
  forMs,
}: {
  note?: string;
  until?: Time;
  forMs?: number;
}): Move {
  return (stored, now) => {
    const end =
      until === undefined
        ? forMs && now + forMs
        : readTime('until', until, timetableOf(stored).rule.zone);
    if (end !== undefined && end <= now) throw invalid(`${toIso(end)} has passed`, ['until']);
    const since = heldThrough({}, stored) >= now ? (stored.pause?.since ?? now) : now;
    const change = operatorChange(stored, { pause: { since, until: end, note } }, now, {
      action: 'paused',
      note,
      until: end,
    });
    return {
      change,
      moved: { schedule: stored.name, tick: null, until: end === undefined ? null : toIso(end) },
    };
  };
}

export const resuming: Move = (stored, now) => {
  if (heldThrough({}, stored) < now) return undefined;
  return {
    change: operatorChange(stored, { pause: undefined }, now, { action: 'resumed' }),
    moved: { schedule: stored.name, tick: null, until: null },
  };
};

export function skipping(tick: Time | undefined): Move {
  return excepting(tick, () => ({ skip: true }));
}

export function postponing(
  tick: Time | undefined,
  { to, byMs = 0 }: { to?: Time; byMs?: number },
): Move {
  return excepting(tick, (due, zone) => {
    const dueAt = to === undefined ? due + byMs : readTime('to', to, zone);
    if (dueAt <= due) throw invalid(`expected a time after the tick is due, ${toIso(due)}`, ['to']);
    return { dueAt };
  });
}

export function unskipping(given: Time | undefined): Move {
  return (stored, now) => {
    const timetable = timetableOf(stored);
    const skipped = movesOf(stored, now).flatMap(({ at, dueAt }) => (dueAt ? [] : at));
    const at = given === undefined ? skipped[0] : readTime('tick', given, timetable.rule.zone);
    if (at === undefined) return undefined;
    if (!skipped.includes(at))
      throw new CronledgerError(
        'WrongState',
        `${quote(stored.name)} has no skip to undo at ${toIso(at)}` +
          (at <= now ? '; a backfill runs a tick that has been skipped' : ''),
      );
    const entry = { action: 'unskipped', tick: at } as const;
    const passed = stored.staged?.find((tick) => tick.at === at);
    const wasPostponed = passed?.dueAt !== timetable.dueAt(at) || undefined;
    return {
      change: passed
        ? restaging(stored, passed, { exemptFromCatchUp: wasPostponed }, now, entry)
        : { ...operatorChange(stored, { withdrawn: [at] }, now, entry), validUntil: at },
      moved: { schedule: stored.name, tick: toIso(at), until: null },
    };
  };
}

function excepting(given: Time | undefined, decide: (due: number, zone: Zone) => Exception): Move {
  return (stored, now) => {
    const timetable = timetableOf(stored);
    const { zone } = timetable.rule;
    const pending = passedTicks(stored, timetable, now);
    const at =
      given === undefined
        ? nextTick(stored, timetable, pending[0], now)
        : readTime('tick', given, zone);
    if (at === undefined) return undefined;

    const passed = pending.find((tick) => tick.at === at);
    if (!passed) checkTick(stored.name, timetable, at, now);
    if (isSettled(stored, at))
      throw new CronledgerError(
        'WrongState',
        `the tick at ${toIso(at)} has already started or ended`,
      );
    const exception = decide(passed?.dueAt ?? timetable.dueAt(at) ?? at, zone);
    const until = 'dueAt' in exception ? exception.dueAt : undefined;
    const entry = { action: until ? 'postponed' : 'skipped', tick: at, until } as const;
    const step = until ? { dueAt: until } : ({ pendingSkip: 'SkippedByOperator' } as const);
    return {
      change: passed
        ? restaging(stored, passed, { ...step, exemptFromCatchUp: true }, now, entry)
        : operatorChange(stored, { exceptions: { [at]: exception } }, now, entry),
      moved: { schedule: stored.name, tick: toIso(at), until: until ? toIso(until) : null },
    };
  };
}

function isSettled({ exceptions }: StoredSchedule, at: number): boolean {
  return 'settled' in (exceptions?.[at] ?? {});
}

/** The next tick to come, unless one whose time has passed is due before it. */
function nextTick(
  stored: StoredSchedule,
  timetable: Timetable,
  passed: PendingTick | undefined,
  now: number,
): number | undefined {
  let at = timetable.next(now)?.at;
  while (at !== undefined && isSettled(stored, at)) at = timetable.next(at)?.at;
  const dueAt = at === undefined ? Infinity : (timetable.dueAt(at) ?? at);
  return passed && passed.dueAt <= dueAt ? passed.at : at;
}

/** A tick whose time has passed is a run by now, so it is the run that changes, until it is due. */
function restaging(
  stored: StoredSchedule,
  { at, dueAt }: PendingTick,
  step: Partial<RunStep>,
  now: number,
  entry: EditEntry,
): Change {
  const restaged = { step: { at, dueAt, ...step }, template: scheduleTemplate(stored.definition) };
  return { ...operatorChange(stored, { restaged }, now, entry), validUntil: dueAt };
}

function checkTick(name: string, ticks: TickSource, at: number, now: number): void {
  if (at <= now)
    throw invalid(`${toIso(at)} has passed; only a tick that is not due yet can be moved`, [
      'tick',
    ]);
  const following = ticks.next(at - 1)?.at;
  if (following === at) return;
  const earlier = stretchBetween(ticks, Math.max(now, at - 31 * DAY), at)?.through;
  const nearest = [earlier, following].flatMap((tick) => (tick ? toIso(tick) : []));
  const fix = nearest.length > 0 ? `the nearest: ${nearest.join(' and ')}` : 'it has none to come';
  throw invalid(`${quote(name)} has no tick that would run at ${toIso(at)}; ${fix}`, ['tick']);
}
