import type { PeriodInput } from '../calendars/periods.js';
import { describePattern } from '../cron/describe.js';
import { otherReading } from '../cron/dialects.js';
import { parseExpression } from '../cron/expression.js';
import { quote } from '../errors.js';
import { jitterBounds, type Timing } from './timetable.js';

/** A schedule's rule as a sentence. */
export function describeTiming(name: string, timing: Timing): string {
  const { anchorAt, startAt, endAt, only, except, onExcluded = 'skip' } = timing;
  const { min, max } = jitterBounds(timing);
  const clauses = [
    describeRule(name, timing),
    anchorAt !== undefined && `counted from ${anchorAt}`,
    startAt !== undefined && `from ${startAt}`,
    endAt !== undefined && `until ${endAt}`,
    only && `only ${only.map(describePeriod).join(' or ') || 'never'}`,
    except?.length && `except ${except.map(describePeriod).join(' or ')}`,
    (only ?? except) && onExcluded !== 'skip' && `otherwise on the ${onExcluded} open day`,
    max > 0 && `delayed by ${min > 0 ? `${min} to` : 'up to'} ${max} s`,
  ];
  return clauses.filter(Boolean).join('; ');
}

function describeRule(name: string, { cron, every, at, edge, dayMatch }: Timing): string {
  if (edge) return `When the window ${edge.window} ${edge.side === 'start' ? 'opens' : 'closes'}`;
  if (every !== undefined) return `Every ${every}`;
  if (at !== undefined) return `At ${[at].flat().join(' and ')}`;
  if (cron === undefined) return 'Once, when first applied';
  return [cron]
    .flat()
    .map((text) => describeExpression(text, dayMatch, name))
    .join('; and ');
}

export function describeExpression(
  text: string,
  dayMatch: Timing['dayMatch'] = 'any',
  name = '',
): string {
  const expression = parseExpression(text, dayMatch, name);
  const zone = expression.timeZone === undefined ? '' : ` in ${expression.timeZone}`;
  if ('interval' in expression) return `Every ${text.replace(/.*@every\s*/is, '').trim()}`;
  return describePattern(expression.pattern, expression.days) + zone;
}

/** Says how an expression is read, if its shape is that of a dialect which means something else. */
export function dialectNotice(
  text: string,
  dayMatch: Timing['dayMatch'],
  name = '',
): string | undefined {
  const expression = parseExpression(text, dayMatch ?? 'any', name);
  if ('interval' in expression) return undefined;
  const other = otherReading(expression.fields, dayMatch);
  if (other === undefined) return undefined;
  const how = expression.fields.length === 6 ? ', with seconds first,' : '';
  return `${quote(text)} is read${how} as "${describeExpression(text, dayMatch, name)}"; ${other}`;
}

function describePeriod(period: PeriodInput): string {
  if (typeof period === 'string') return period.includes(':') ? `during ${period}` : `on ${period}`;
  return 'calendar' in period ? `on days in ${period.calendar}` : `while ${period.window} is open`;
}
