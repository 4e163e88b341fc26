import {
  CronledgerError,
  DAY,
  type Exception,
  heldThrough,
  invalid,
  quote,
  readTime,
  stretchBetween,
  type TickSource,
  type Time,
  toIso,
  type Zone,
} from '#core';
import type { Change, StoredSchedule } from '#redis';
import { operatorChange } from './changes.js';
import { timetableOf } from './rule.js';

/** What `pause`, `resume`, `skip` or `postpone` did to one schedule. */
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

function excepting(given: Time | undefined, decide: (due: number, zone: Zone) => Exception): Move {
  return (stored, now) => {
    const timetable = timetableOf(stored);
    const { zone } = timetable.rule;
    const settled = (at: number): boolean => 'settled' in (stored.exceptions?.[at] ?? {});
    let at = given === undefined ? timetable.next(now)?.at : readTime('tick', given, zone);
    while (given === undefined && at !== undefined && settled(at)) at = timetable.next(at)?.at;
    if (at === undefined) return undefined;

    checkTick(stored.name, timetable, at, now);
    if (settled(at))
      throw new CronledgerError(
        'WrongState',
        `the tick at ${toIso(at)} has already started or ended`,
      );
    const exception = decide(timetable.dueAt(at) ?? at, zone);
    const until = 'dueAt' in exception ? toIso(exception.dueAt) : null;
    return {
      change: operatorChange(
        stored,
        { exceptions: { [at]: exception } },
        now,
        'dueAt' in exception
          ? { action: 'postponed', tick: at, until: exception.dueAt }
          : { action: 'skipped', tick: at },
      ),
      moved: { schedule: stored.name, tick: toIso(at), until },
    };
  };
}

function checkTick(name: string, ticks: TickSource, at: number, now: number): void {
  if (at <= now)
    throw invalid(`${toIso(at)} has passed; only a future tick can be moved`, ['tick']);
  const following = ticks.next(at - 1)?.at;
  if (following === at) return;
  const earlier = stretchBetween(ticks, Math.max(now, at - 31 * DAY), at)?.through;
  const nearest = [earlier, following].flatMap((tick) => (tick ? toIso(tick) : []));
  const fix = nearest.length > 0 ? `the nearest: ${nearest.join(' and ')}` : 'it has none to come';
  throw invalid(`${quote(name)} has no tick that would run at ${toIso(at)}; ${fix}`, ['tick']);
}
