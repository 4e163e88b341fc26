import { heldThrough } from '#core';
import type { StoredSchedule } from '#redis';
import { ifReadable, timetableOf } from './rule.js';

export type Timed = Parameters<typeof timetableOf>[0] & Pick<StoredSchedule, 'exceptions'>;

/** The runs of a schedule's upcoming ticks that are due up to `until`, which is cut short if there are over `limit`. */
export function upcomingRuns(
  timed: Timed | undefined,
  now: number,
  until: number,
  limit: number,
): { runs: { at: number; dueAt: number }[]; until: number } {
  const runs: { at: number; dueAt: number }[] = [];
  // A halted schedule has none.
  const timetable = timed && ifReadable(() => timetableOf(timed));
  if (!timetable || timed.definition.suspend) return { runs, until };
  const last = until + timetable.lead;
  let at = timetable.next(Math.max(now, Math.min(heldThrough({}, timed), last)), last)?.at;
  for (; at !== undefined && at <= last; at = timetable.next(at, last)?.at) {
    if (runs.length >= limit) return { runs, until: Math.min(at - 1, until) };
    const exception = timed.exceptions?.[at];
    const dueAt = exception ? 'dueAt' in exception && exception.dueAt : timetable.dueAt(at);
    if (dueAt && dueAt <= until) runs.push({ at, dueAt });
  }
  return { runs, until };
}
