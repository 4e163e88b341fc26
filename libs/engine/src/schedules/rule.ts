import { type Plan, planTicks, scheduleTemplate, type Template, Timetable } from '#core';
import type { StoredSchedule } from '#redis';

type Timed = Pick<
  StoredSchedule,
  'name' | 'definition' | 'createdAt' | 'anchors' | 'pause' | 'notBefore'
>;

/** Throws if this host cannot read the rule, as when it lacks the zone. */
export function timetableOf({
  name,
  definition,
  createdAt,
  anchors,
  pause,
  notBefore = 0,
}: Timed): Timetable {
  const earliest = Math.max(createdAt, notBefore, pause?.until ?? 0);
  return new Timetable(definition, { name, since: createdAt, anchors }, earliest);
}

export function planFor(
  stored: StoredSchedule,
  now: number,
  horizon: number,
): { plan: Plan; template: Template } {
  const plan = planTicks(stored.definition, timetableOf(stored), stored, now, horizon);
  return { plan, template: scheduleTemplate(stored.definition) };
}
