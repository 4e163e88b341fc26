import { DAY, lastTickUpTo, type TickSource, type Timetable } from '#core';
import type { PastTick, SchedulePast } from '#redis';
import { ruleSpans } from '../schedules/rule-spans.js';
import { timetableOfVersion } from '../schedules/rule-version.js';

// A rule whose every tick is excluded would be searched for centuries, a day at a time.
const MAX_EXCLUDED = 2 * 366 * DAY;

/**
 * Finds a schedule's latest tick at or before an instant, by the rule of that time and leaving out
 * those that are excluded. The function throws if this host cannot read that rule.
 */
export function latestTickOf(past: SchedulePast): (upTo: number) => PastTick | undefined {
  const spans = ruleSpans(past).reverse();
  const timetables = new Map<object, Timetable>();
  return (upTo) => {
    for (const span of spans.filter(({ after }) => after < upTo)) {
      const timetable = timetables.get(span) ?? timetableOfVersion(past.name, span.version);
      timetables.set(span, timetable);
      const at = lastWorkIn(timetable, span.after, Math.min(span.until, upTo));
      if (at === undefined) continue;
      if (span.source === 'rules') return { at };
      return { at, previous: lastTickUpTo(timetable.rule, at - 1), uncertain: true };
    }
    return undefined;
  };
}

function lastWorkIn(timetable: Timetable, after: number, until: number): number | undefined {
  const floor = Math.max(after, timetable.exclusions ? until - MAX_EXCLUDED : -Infinity);
  const source: TickSource = { next: (from, to) => timetable.next(Math.max(from, floor), to) };
  let at = floor < until ? lastTickUpTo(source, until) : undefined;
  // An earlier tick stands for one whose local time had already fired.
  while (at !== undefined && timetable.placeOf(at) === undefined) at = lastTickUpTo(source, at - 1);
  return at;
}
