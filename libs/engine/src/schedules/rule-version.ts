import { DAY, HOUR, type Rule, type Tick, Timetable, type Timing, whenOf } from '#core';
import type { RuleVersion, StoredSchedule } from '#redis';
import { ifReadable } from './rule.js';

/** No two zones show one local time further apart than this. */
export const ZONE_SPREAD = 27 * HOUR;

// Enough for a tick a minute on both sides of an edit.
const MAX_LOCAL_TICKS = 4000;

// Further than any tick is moved.
const CALENDAR_MARGIN = 40 * DAY;

/** The fields that decide which instants are ticks with work to do. */
export function timingOf(definition: Timing): Timing {
  const { only, except, onExcluded, references } = definition;
  return { ...whenOf(definition), only, except, onExcluded, references };
}

export const TIMING_FIELDS: ReadonlySet<string> = new Set(Object.keys(timingOf({})));

/** A process of the first release keeps no rule that it replaces, and shows only in `updatedAt`. */
export function ruleKnownAfter(stored: StoredSchedule): number | undefined {
  const { ruleCheckedAt = stored.createdAt, updatedAt } = stored;
  return ruleCheckedAt === updatedAt ? stored.ruleKnownAfter : updatedAt;
}

export function versionOf(stored: StoredSchedule): RuleVersion {
  const { definition, anchors, createdAt, handover } = stored;
  const knownAfter = ruleKnownAfter(stored);
  return { rule: timingOf(definition), anchors, createdAt, handover, knownAfter };
}

/** The version of a rule that ends now. It has no use for the later days of its calendars. */
export function endedVersionOf(stored: StoredSchedule, now: number): RuleVersion {
  const version = versionOf(stored);
  const references = ifReadable(() => upTo(now + CALENDAR_MARGIN, version.rule.references));
  return { ...version, rule: { ...version.rule, references } };
}

function upTo(end: number, all: Timing['references']): Timing['references'] {
  const references = structuredClone(all);
  for (const reference of Object.values(references ?? {})) {
    if ('days' in reference) reference.days = reference.days.filter(([first]) => first * DAY < end);
  }
  return references;
}

/** With every tick that could be moved, however far back. Throws if this host cannot read the rule. */
export function timetableOfVersion(name: string, version: RuleVersion): Timetable {
  const { rule, createdAt, anchors, handover } = version;
  return new Timetable(rule, { name, since: createdAt, anchors, handover }, -Infinity);
}

/** Nothing if this host cannot read it. */
export function readVersion(name: string, version: RuleVersion): Timetable | undefined {
  return ifReadable(() => timetableOfVersion(name, version));
}

/**
 * The ticks in a range that stand for a local time. There are none if the rule ticks so often that it
 * is better taken to follow the clock.
 */
export function localTicks(rule: Rule, after: number, until: number): Required<Tick>[] {
  const ticks: Required<Tick>[] = [];
  let tick = rule.zones.size > 0 ? rule.next(after) : undefined;
  for (let seen = 0; tick && tick.at <= until; seen++, tick = rule.next(tick.at)) {
    if (seen === MAX_LOCAL_TICKS) return [];
    const { at, local } = tick;
    if (local && !rule.fired.has(at)) ticks.push({ at, local });
  }
  return ticks;
}
