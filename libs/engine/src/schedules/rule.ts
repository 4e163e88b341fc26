import { type Plan, planTicks, scheduleTemplate, type Template, Timetable } from '#core';
import type { StoredSchedule } from '#redis';

type Timed = Pick<
  StoredSchedule,
  'name' | 'definition' | 'createdAt' | 'anchors' | 'pause' | 'notBefore' | 'handover'
>;

/** Throws if this host cannot read the rule, as when it lacks the zone. */
export function timetableOf({
  name,
  definition,
  createdAt,
  anchors,
  pause,
  notBefore = 0,
  handover,
}: Timed): Timetable {
  const earliest = Math.max(createdAt, notBefore, pause?.until ?? 0);
  return new Timetable(definition, { name, since: createdAt, anchors, handover }, earliest);
}

export function planFor(
  stored: StoredSchedule,
  now: number,
  horizon: number,
): { plan: Plan; template: Template } {
  const plan = planTicks(stored.definition, timetableOf(stored), stored, now, horizon);
  return { plan, template: scheduleTemplate(stored.definition) };
}

/** Nothing if the stored rule cannot be read, whether this host lacks its zone or it is damaged. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
