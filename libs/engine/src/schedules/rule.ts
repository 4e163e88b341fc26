import { type Plan, planTicks, Rule, scheduleTemplate, type Template } from '#core';
import type { StoredSchedule } from '#redis';

/** Throws if this host cannot read the rule, as when it lacks the zone. */
export function ruleOf({ name, definition, createdAt, anchors }: StoredSchedule): Rule {
  return new Rule(definition, { name, since: createdAt, anchors });
}

export function planFor(
  stored: StoredSchedule,
  now: number,
  horizon: number,
): { plan: Plan; template: Template } {
  const plan = planTicks(stored.definition, ruleOf(stored), stored, now, horizon);
  return { plan, template: scheduleTemplate(stored.definition) };
}
