import { isDeepStrictEqual } from 'node:util';
import { InputError, outlook, Rule, runTemplate, type Schedule, scheduleTemplate } from '#core';
import type { Change, StoredSchedule } from '#redis';
import { planFor } from './rule.js';

export interface Declaration {
  owner: string;
  schedule: Schedule;
}

/** The change that makes the store match a declaration, or nothing if it already does. */
export function changeTo(
  name: string,
  { owner, schedule }: Declaration,
  stored: StoredSchedule | undefined,
  now: number,
): Change | undefined {
  if (stored && sameDefinition(stored.definition, schedule)) {
    return stored.owner === owner ? undefined : { name, owner, revision: stored.revision };
  }
  const rule = new Rule(schedule, { name, since: now, anchors: stored?.anchors });
  const to = {
    definition: schedule,
    anchors: rule.anchors,
    startRun: hasStartRun(schedule, stored) ? scheduleTemplate(schedule) : undefined,
    ...outlook(schedule, rule, { cursor: now }),
  };
  return { ...(stored ? removal(stored, now) : { name }), owner, to };
}

/** Ends a stored definition, first settling under it the ticks that no producer has reached. */
export function removal(stored: StoredSchedule, now: number): Change {
  const { name, revision, next = Infinity } = stored;
  return { name, revision, arrears: next <= now ? arrearsOf(stored, now) : undefined };
}

function hasStartRun(
  { oneOff, runOnStart }: Schedule,
  stored: StoredSchedule | undefined,
): boolean {
  return oneOff ? !stored?.oneOff : !stored && runOnStart === true;
}

function arrearsOf(stored: StoredSchedule, now: number): Change['arrears'] {
  try {
    return planFor(stored, now, now);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Its ticks cannot be known here, and refusing would leave no way to mend a halted schedule.
    const plan = { from: stored.cursor, cursor: stored.cursor, steps: [] };
    return { plan, template: runTemplate({ job: stored.name }, {}) };
  }
}

function sameDefinition(stored: Schedule, declared: Schedule): boolean {
  return isDeepStrictEqual(stored, JSON.parse(JSON.stringify(declared)));
}
