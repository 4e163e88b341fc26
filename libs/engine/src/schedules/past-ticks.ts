import {
  invalid,
  lastTickUpTo,
  loadZone,
  parseEnd,
  quote,
  readTime,
  type Rule,
  type Time,
  type Timetable,
  within,
  type Zone,
} from '#core';
import type { PastTick, SchedulePast, StoredSchedule } from '#redis';
import { type RuleSpan, ruleSpans } from './rule-spans.js';
import {
  localTicks,
  readVersion,
  timetableOfVersion,
  versionOf,
  ZONE_SPREAD,
} from './rule-version.js';

export interface Range {
  from: Time;
  to: Time;
}

export interface RangeTick extends PastTick {
  beforeCreation: boolean;
}

const MAX_TICKS = 10_000;

export function boundsIn(zone: Zone, { from, to }: Range): { first: number; last: number } {
  return {
    first: readTime('from', from, zone),
    last: typeof to === 'string' ? within(['to'], () => parseEnd(to, zone)) : to.getTime(),
  };
}

/** The past ticks in a range that have work to do, each by the rule and in the zone of its time. */
export function pastTicks(
  past: SchedulePast & { stored: StoredSchedule },
  range: Range & { sinceCreation?: boolean },
  most = MAX_TICKS,
): RangeTick[] {
  const { name, now, stored } = past;
  const present = timetableOfVersion(name, versionOf(stored));
  const { first, last } = boundsIn(present.rule.zone, range);
  if (last < first) throw invalid('this is before "from"', ['to']);

  const spans = ruleSpans(past);
  const ticks: RangeTick[] = [];
  for (const span of spans) {
    if (span.until < first - ZONE_SPREAD || span.after > last + ZONE_SPREAD) continue;
    const { createdAt } = span.version;
    const read = readVersion(name, span.version);
    const timetable = read ?? present;
    const uncertain = !read || span.source !== 'rules' || undefined;
    const elsewhere = firedElsewhere(name, timetable.rule, span, spans);
    const after = range.sinceCreation ? Math.max(span.after, createdAt) : span.after;
    for (const tick of ticksIn(timetable, range, after, Math.min(span.until, now))) {
      if (!elsewhere(tick.at))
        ticks.push({ ...tick, uncertain, beforeCreation: tick.at <= createdAt });
      if (ticks.length > most)
        throw invalid(`${quote(name)} has more than ${most} ticks in this range; narrow it`);
    }
  }
  return ticks;
}

function* ticksIn(
  timetable: Timetable,
  range: Range,
  after: number,
  until: number,
): Generator<PastTick> {
  const { rule } = timetable;
  const regular = boundsIn(rule.zone, range);
  // A kept tick is at its local time in the zone before.
  const kept = new Map(
    rule.kept.map(({ at, local }) => [at, local ? boundsIn(loadZone(local.zone), range) : regular]),
  );
  const inRange = (at: number): boolean => {
    const { first, last } = kept.get(at) ?? regular;
    return at >= first && at <= last;
  };
  const keptInRange = [...kept.keys()].filter(inRange);
  const start = Math.max(after, Math.min(regular.first, ...keptInRange) - 1);
  const end = Math.min(until, Math.max(regular.last, ...keptInRange));

  let at = start < end ? timetable.next(start, end)?.at : undefined;
  let previous = at && lastTickUpTo(rule, at - 1);
  for (; at !== undefined && at <= end; [previous, at] = [at, timetable.next(at, end)?.at]) {
    if (inRange(at)) yield { at, previous: previous && previous > after ? previous : undefined };
  }
}

/**
 * Whether a tick from before the schedule stands for a local time that was a tick in another zone,
 * as when the zone was put right just after the schedule was created.
 */
function firedElsewhere(
  name: string,
  rule: Rule,
  { after, version: { createdAt } }: RuleSpan,
  spans: RuleSpan[],
): (at: number) => boolean {
  const edges = after < createdAt && spans.length > 1 ? [after, createdAt] : [];
  const ownZones = [...rule.zones].map((zone) => zone.name);
  const walls = new Set<number>();
  for (const edge of edges) {
    for (const other of spans) {
      // Of two that are both from before a creation, the earlier stands.
      const realAfter = other.until <= after ? -Infinity : other.version.createdAt;
      const from = Math.max(other.after, realAfter, edge - ZONE_SPREAD);
      const to = Math.min(other.until, edge + ZONE_SPREAD);
      const otherRule = from < to && readVersion(name, other.version)?.rule;
      for (const { local } of otherRule ? localTicks(otherRule, from, to) : [])
        if (!ownZones.includes(local.zone)) walls.add(local.wall);
    }
  }
  return (at) =>
    at <= createdAt && localTicks(rule, at - 1, at).some(({ local }) => walls.has(local.wall));
}
