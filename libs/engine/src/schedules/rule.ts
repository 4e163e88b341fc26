import { type Plan, planTicks, scheduleTemplate, type Template, Timetable } from '#core';
import type { StoredSchedule } from '#redis';

type Timed = Pick<
  StoredSchedule,
  'name' | 'definition' | 'createdAt' | 'anchors' | 'pause' | 'resumedAt'
>;

/** Throws if this host cannot read the rule, as when it lacks the zone. */
export function timetableOf({
  name,
  definition,
  createdAt,
  anchors,
  pause,
  resumedAt,
}: Timed): Timetable {
  const notBefore = Math.max(createdAt, resumedAt ?? 0, pause?.until ?? 0);
  return new Timetable(definition, { name, since: createdAt, anchors }, notBefore);
}

export function planFor(
  stored: StoredSchedule,
  now: number,
  horizon: number,
): { plan: Plan; template: Template } {
  const plan = planTicks(stored.definition, timetableOf(stored), stored, now, horizon);
  return { plan, template: scheduleTemplate(stored.definition) };
}
