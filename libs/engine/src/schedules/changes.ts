import { isDeepStrictEqual } from 'node:util';
import {
  heldThrough,
  InputError,
  nextWake,
  type Position,
  Rule,
  runTemplate,
  type Schedule,
  scheduleTemplate,
  whenOf,
} from '#core';
import type { Change, EditEntry, RuleVersion, StoredSchedule } from '#redis';
import { planFor, timetableOf } from './rule.js';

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

type Overrides = Pick<Position, 'pause' | 'exceptions'>;

/** The change that makes the store match a declaration, or nothing if it already does. */
export function changeTo(
  name: string,
  { owner, schedule }: OwnedSchedule,
  stored: StoredSchedule | undefined,
  now: number,
): Change | undefined {
  if (stored && sameDefinition(stored.definition, schedule)) {
    return stored.owner === owner
      ? undefined
      : { name, owner, revision: stored.revision, entry: { action: 'adopted' } };
  }
  const to = successor(name, schedule, stored, { pause: stored?.pause }, now);
  if (!stored) return { name, owner, to, entry: { action: 'created' } };
  const ending = removal(stored, now);
  return {
    ...ending,
    owner,
    to,
    entry: {
      ...ending.entry,
      action: 'edited',
      fields: changedFields(stored.definition, schedule),
    },
  };
}

/** An operator's move is an edit that keeps the definition, so it too acts only from now on. */
export function operatorChange(
  stored: StoredSchedule,
  move: Overrides,
  now: number,
  entry: EditEntry,
): Change {
  const to = successor(
    stored.name,
    stored.definition,
    stored,
    { pause: stored.pause, ...move },
    now,
  );
  return { ...removal(stored, now), owner: stored.owner, to, entry };
}

/** Ends a stored definition, first settling under it the ticks that no producer has reached. */
export function removal(stored: StoredSchedule, now: number): Change {
  const { name, revision, next = Infinity, definition, anchors, createdAt } = stored;
  const before = JSON.stringify({
    rule: whenOf(definition),
    anchors,
    createdAt,
  } satisfies RuleVersion);
  return {
    name,
    revision,
    entry: { action: 'removed', before },
    overdueTicks: next <= now ? planOverdueTicks(stored, now) : undefined,
  };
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
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Its ticks cannot be known here, and refusing would leave no way to mend a halted schedule.
    const plan = { from: stored.cursor, cursor: stored.cursor, steps: [] };
    return { plan, template: runTemplate({ job: stored.name }, {}) };
  }
}
