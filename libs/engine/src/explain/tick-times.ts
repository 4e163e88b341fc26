import { DateTime } from 'luxon';
import { lastTickUpTo, loadZone, readTime, type Rule, ticksAfter, type Time } from '#core';
import { boundsIn } from '../schedules/past-ticks.js';
import { type RuleSpan, spanAt } from '../schedules/rule-spans.js';
import { readVersion } from '../schedules/rule-version.js';
import type { ScheduleHistory } from './history.js';

export const isTick = (rule: Rule | undefined, at: number): boolean =>
  rule?.next(at - 1)?.at === at;

/** The rule in force at an instant. Nothing after a removal, or if this host cannot read it. */
export function ruleAt({ name, spans }: ScheduleHistory, at: number): Rule | undefined {
  const span = spanAt(spans, at);
  return span && readVersion(name, span.version)?.rule;
}

/** Each rule, oldest first, with the time in which the schedule existed and had it. */
function rulesInForce({ name, spans }: ScheduleHistory): (RuleSpan & { rule: Rule })[] {
  return spans.flatMap((span) => {
    const rule = span.source === 'guess' ? undefined : readVersion(name, span.version)?.rule;
    return rule ? { ...span, rule, after: Math.max(span.after, span.version.createdAt) } : [];
  });
}

export function tickAfter(history: ScheduleHistory, at: number): number | undefined {
  return rulesInForce(history).flatMap(({ rule, after, until }) =>
    ticksAfter(rule, Math.max(at, after), 1, until),
  )[0];
}

export function tickUpTo(history: ScheduleHistory, at: number): number | undefined {
  for (const { rule, after, until } of rulesInForce(history).toReversed()) {
    const tick = after < at ? lastTickUpTo(rule, Math.min(at, until)) : undefined;
    if (tick !== undefined && tick > after) return tick;
  }
  return undefined;
}

/**
 * Also reads a time of day as its latest passing, and a date as that day's first tick. Text that names
 * no tick in the present zone is read in the zone of its time, unless the reader has named a zone.
 */
export function instantOf(time: Time, history: ScheduleHistory): number {
  if (typeof time !== 'string') return time.getTime();
  const { asked } = history.formatter;
  const zone = loadZone(asked ?? history.formatter.zone);
  const text = /^\s*\d\d?:\d\d(:\d\d)?\s*$/.test(time) ? latestPassing(time, history) : time;
  const at = readTime('time', text, zone);
  if (tickAfter(history, at - 1) === at) return at;
  const range = { from: text, to: text };
  const named = rulesInForce(history).flatMap(({ rule, after, until }) => {
    const { first, last } = boundsIn(asked ? zone : rule.zone, range);
    const kept = rule.kept.filter(({ instead }) => instead >= first && instead <= last);
    const regular = ticksAfter(rule, Math.max(first - 1, after), 1, Math.min(last, until));
    return [...regular, ...kept.flatMap((tick) => (tick.at <= until ? tick.at : []))];
  });
  return named.length > 0 ? Math.min(...named) : at;
}

function latestPassing(time: string, { now, formatter }: ScheduleHistory): string {
  const zone = formatter.asked ?? formatter.zone;
  const today = DateTime.fromMillis(now, { zone });
  const on = (day: DateTime): string => `${String(day.toISODate())} ${time.trim()}`;
  const passed = readTime('time', on(today), loadZone(zone)) <= now;
  return on(passed ? today : today.minus({ days: 1 }));
}
