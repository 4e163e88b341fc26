import { readPast, type SchedulePast, type Store } from '#redis';
import { type RuleSpan, ruleSpans } from '../schedules/rule-spans.js';
import { readVersion } from '../schedules/rule-version.js';
import { Formatter } from './formatter.js';

export interface ScheduleHistory extends SchedulePast {
  spans: RuleSpan[];
  /** In the zone of its latest rule. */
  formatter: Formatter;
}

export async function readHistory(
  store: Store,
  name: string,
  shownIn?: string,
): Promise<ScheduleHistory> {
  const past = await readPast(store, name);
  const spans = ruleSpans(past);
  const latest = spans.at(-1)?.version;
  const zone = latest && readVersion(name, latest)?.rule.zone;
  return { ...past, spans, formatter: new Formatter(zone?.name, shownIn) };
}
