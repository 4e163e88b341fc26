// Recognises expressions that were written for another scheduler, by their shape.
import { quote } from '../errors.js';
import { WEEKDAY_NAMES } from '../time/spellings.js';
import { type DayMatch, isAny } from './days.js';

const YEAR = /^\d{4}\b/;

// Not a step, and not the 2 of MON#2.
const WEEKDAY_NUMBER = /(?<![/#\d])[1-7](?!\d)/g;

/** What another dialect would make of fields that are valid here, if that differs. */
export function otherReading(fields: string[], dayMatch: DayMatch | undefined): string | undefined {
  if (isAws(fields)) return awsAdvice(fields);
  const [dates = '', month = '', weekdays = ''] = fields.slice(-3);
  if ([...fields.slice(0, -3), month].includes('?'))
    return 'Quartz and AWS take "?" only for a day, so a field may be missing; if not, write "*"';
  if (dates === '?' && withNames(weekdays) !== weekdays) {
    const theirs = quote([...fields.slice(0, -1), withNames(weekdays)].join(' '));
    return `Quartz and AWS count Sunday as 1, so for their meaning write ${theirs}; for this one, name the weekdays`;
  }
  if (dayMatch !== undefined || isAny(dates) || isAny(weekdays)) return undefined;
  const [dialect] = [
    fields.length === 6 && 'Spring',
    fields.some((field) => /\bH\b/i.test(field)) && 'Jenkins',
    [dates, weekdays].some((field) => field.startsWith('*')) && 'a crontab',
  ].filter((name) => name !== false);
  return dialect && `${dialect} needs both day fields to match; set "dayMatch" to "all" or "any"`;
}

/** How to rewrite fields that are not valid here, if they have another dialect's shape. */
export function rewriteAdvice(fields: string[]): string | undefined {
  const [, call, inside = ''] = /^(cron|rate|at) ?\((.*)\)$/i.exec(fields.join(' ')) ?? [];
  if (call?.toLowerCase() === 'cron') return awsAdvice(inside.trim().split(' '));
  if (call !== undefined)
    return `this is AWS's syntax; use the field "${/at$/i.test(call) ? 'at' : 'every'}"`;
  if (isAws(fields)) return awsAdvice(fields);
  if (fields.length === 7) return withoutYear('Quartz', fields);
  return undefined;
}

/** AWS has no seconds, and needs a ? in one day field, which is where we have the hour or month. */
function isAws(fields: string[]): boolean {
  const [, , dates, , weekdays, year = ''] = fields;
  return fields.length === 6 && (dates === '?' || weekdays === '?' || YEAR.test(year));
}

function awsAdvice(fields: string[]): string | undefined {
  return fields.length === 6 ? withoutYear('AWS EventBridge', fields) : undefined;
}

function withoutYear(dialect: string, fields: string[]): string {
  const [weekdays = '', year = ''] = fields.slice(-2);
  const ours = [...fields.slice(0, -2), fields.includes('?') ? withNames(weekdays) : weekdays];
  const bounds = isAny(year) ? '' : ', with "startAt" and "endAt" for the year';
  return `${dialect} puts the year last, so for its meaning write ${quote(ours.join(' '))}${bounds}`;
}

/** The weekdays that these numbers stand for where Sunday is 1. */
function withNames(weekdays: string): string {
  if (/(?<![/\d])0|H\(/i.test(weekdays)) return weekdays;
  return weekdays.replace(WEEKDAY_NUMBER, (number) =>
    (WEEKDAY_NAMES[Number(number) - 1] ?? '').slice(0, 3).toUpperCase(),
  );
}
