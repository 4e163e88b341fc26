import cronstrue from 'cronstrue';
import type { PeriodInput } from '../calendars/periods.js';
import { parseExpression } from '../cron/expression.js';
import { jitterBounds, type Timing } from './timetable.js';

/** A schedule's rule as a sentence. */
export function describeTiming(name: string, timing: Timing): string {
  const { startAt, endAt, only, except, onExcluded = 'skip' } = timing;
  const { min, max } = jitterBounds(timing);
  const clauses = [
    describeRule(name, timing),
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
  const options = { use24HourTimeFormat: true, logicalAndDayFields: dayMatch === 'all' };
  try {
    return cronstrue.toString(expression.plain, options) + zone;
  } catch {
    // cronstrue knows fewer forms than we do.
    return `At ${expression.plain}${zone}`;
  }
}

function describePeriod(period: PeriodInput): string {
  if (typeof period === 'string') return period.includes(':') ? `during ${period}` : `on ${period}`;
  return 'calendar' in period ? `on days in ${period.calendar}` : `while ${period.window} is open`;
}
