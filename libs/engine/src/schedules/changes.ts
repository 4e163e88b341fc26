import { isDeepStrictEqual } from 'node:util';
import {
  heldThrough,
  nextWake,
  Rule,
  runTemplate,
  type Schedule,
  scheduleTemplate,
  whenOf,
} from '#core';
import type { Change, EditEntry, RecentPast, RuleVersion, StoredSchedule } from '#redis';
import { handOver } from './handover.js';
import { planFor, timetableOf } from './rule.js';
import { endedVersionOf, ruleKnownAfter, TIMING_FIELDS } from './rule-version.js';

export interface OwnedSchedule {
  owner: string;
  schedule: Schedule;
}

const RULE_FIELDS = [
  'cron',
  'every',
  'at',
  'timeZone',
  'dst',
  'dayMatch',
  'startAt',
  'cutoverAt',
  'endAt',
  'onExcluded',
] as const;

type Overrides = Pick<
  NonNullable<Change['to']>,
  'pause' | 'exceptions' | 'withdrawn' | 'restaged' | 'handover' | 'ruleKnownAfter'
>;

/** The change that makes the store match a declaration, or nothing if it already does. */
export function changeTo(
  name: string,
  { owner, schedule }: OwnedSchedule,
  stored: StoredSchedule | undefined,
  now: number,
  recent: RecentPast | undefined,
): Change | undefined {
  if (stored && sameDefinition(stored.definition, schedule)) {
    return stored.owner === owner
      ? undefined
      : { name, owner, revision: stored.revision, entry: { action: 'adopted' } };
  }
  if (!stored) {
    const { validUntil: _, ...handedOver } = handOver(name, schedule, stored, recent, now);
    const to = successor(name, schedule, stored, handedOver, now);
    return { name, owner, to, entry: { action: 'created' } };
  }

  const fields = changedFields(stored.definition, schedule);
  const entry: EditEntry = { action: 'edited', before: ruleForEdits(stored), fields };
  if (!fields.some((field) => TIMING_FIELDS.has(field))) {
    const to = successor(name, schedule, stored, unchangedRule(stored), now);
    return { ...ending(stored, now), owner, to, entry };
  }
  const { validUntil, ...handedOver } = handOver(name, schedule, stored, recent, now);
  const to = successor(name, schedule, stored, { pause: stored.pause, ...handedOver }, now);
  return {
    ...ending(stored, now),
    endedRule: endedVersionOf(stored, now),
    validUntil,
    owner,
    to,
    entry,
  };
}

/** An operator's move is an edit that keeps the definition, so it too acts only from now on. */
export function operatorChange(
  stored: StoredSchedule,
  move: Pick<Overrides, 'pause' | 'exceptions' | 'withdrawn' | 'restaged'>,
  now: number,
  entry: EditEntry,
): Change {
  const { name, definition, owner } = stored;
  const to = successor(name, definition, stored, { ...unchangedRule(stored), ...move }, now);
  return { ...ending(stored, now), owner, to, entry };
}

export function removal(stored: StoredSchedule, now: number): Change {
  return {
    ...ending(stored, now),
    endedRule: endedVersionOf(stored, now),
    entry: { action: 'removed', before: ruleForEdits(stored) },
  };
}

/** Ends a stored definition, first settling under it the ticks that no producer has reached. */
function ending(stored: StoredSchedule, now: number): Omit<Change, 'entry'> {
  const { name, revision, next = Infinity, definition } = stored;
  // A tick that is moved to an earlier day is due before its time.
  const mayBeBehind = next <= now || definition.onExcluded === 'previous';
  return { name, revision, overdueTicks: mayBeBehind ? planOverdueTicks(stored, now) : undefined };
}

function unchangedRule(stored: StoredSchedule): Overrides {
  return { pause: stored.pause, handover: stored.handover, ruleKnownAfter: ruleKnownAfter(stored) };
}

function ruleForEdits({ definition, anchors, createdAt }: StoredSchedule): string {
  return JSON.stringify({ rule: whenOf(definition), anchors, createdAt } satisfies RuleVersion);
}

export function sameDefinition(stored: object, declared: object): boolean {
  const text = JSON.stringify(declared);
  // Texts are quicker to compare, but the order of keys must not count.
  return text === JSON.stringify(stored) || isDeepStrictEqual(stored, JSON.parse(text));
}

function changedFields(before: Schedule, after: Schedule): string[] {
  const fields = new Set([...Object.keys(before), ...Object.keys(after)] as (keyof Schedule)[]);
  return [...fields].filter((field) => !sameDefinition([before[field] ?? null], [after[field]]));
}

function successor(
  name: string,
  definition: Schedule,
  stored: StoredSchedule | undefined,
  move: Overrides,
  now: number,
): Change['to'] {
  const { anchors, startAt, endAt } = new Rule(definition, {
    name,
    since: now,
    anchors: stored?.anchors,
  });
  const notBefore = stored && notBeforeOf(stored, definition, now);
  const timed = {
    name,
    definition,
    anchors,
    createdAt: stored?.createdAt ?? now,
    pause: move.pause,
    handover: move.handover,
    notBefore,
  };

  const starts = definition.oneOff
    ? !stored?.oneOff
    : !stored && definition.runOnStart && now <= endAt;
  return {
    definition,
    anchors,
    notBefore,
    startAt,
    handover: undefined,
    ...move,
    startRun: starts
      ? { at: Math.max(now, startAt), template: scheduleTemplate(definition) }
      : undefined,
    startTemplate:
      stored && (definition.oneOff ?? definition.runOnStart)
        ? scheduleTemplate(definition)
        : undefined,
    ...nextWake(definition, timetableOf(timed), { cursor: now, pause: move.pause }),
  };
}

/** Neither resuming nor a new rule may fire into the past. A new calendar may, or it would drop a tick. */
function notBeforeOf(stored: StoredSchedule, next: Schedule, now: number): number | undefined {
  const newRule = RULE_FIELDS.some(
    (field) => !isDeepStrictEqual(stored.definition[field], next[field]),
  );
  const since = newRule ? now : Math.min(heldThrough(stored.definition, stored), now);
  return since > (stored.notBefore ?? 0) ? since : stored.notBefore;
}

function planOverdueTicks(stored: StoredSchedule, now: number): Change['overdueTicks'] {
  try {
    return planFor(stored, now, now);
  } catch {
    // Its ticks cannot be known here, and refusing would leave no way to mend a halted schedule.
    const plan = { from: stored.cursor, cursor: stored.cursor, steps: [] };
    return { plan, template: runTemplate({ job: stored.name }, {}) };
  }
}
