import { badItem, itemValues } from './field.js';

export interface CalendarDay {
  date: number;
  /** 0 is Sunday. */
  weekday: number;
  daysInMonth: number;
}

export type DayTest = (day: CalendarDay) => boolean;
/**
 * When a cron expression has both a day of the month and a weekday, `any` needs either to match and
 * `all` needs both.
 */
export type DayMatch = 'any' | 'all';

/** One item of the day-of-month field or the weekday field. */
export type DayItem =
  | { kind: 'dates' | 'weekdays'; values: readonly number[] }
  | { kind: 'lastDate' }
  | { kind: 'nearestWeekday'; date: number | 'last' }
  | { kind: 'nthWeekday'; values: readonly number[]; nth: number | 'last' };

/** A day matches if each group has an item that it matches. */
export type Days = DayItem[][];

export function isAny(field: string): boolean {
  return field === '*' || field === '?';
}

/** Reads the day-of-month and weekday fields together. */
export function parseDays(dates: string, weekdays: string, match: DayMatch, seed: string): Days {
  const groups = [
    isAny(dates) ? [] : dates.split(',').map((item) => parseDate(item, seed)),
    isAny(weekdays) ? [] : weekdays.split(',').map((item) => parseWeekday(item, seed)),
  ];
  return (match === 'any' ? [groups.flat()] : groups).filter((group) => group.length > 0);
}

export function dayTest(days: Days): DayTest {
  return (day) => days.every((group) => group.some((item) => matches(item, day)));
}

function parseDate(item: string, seed: string): DayItem {
  if (/^L$/i.test(item)) return { kind: 'lastDate' };
  if (/^LW$/i.test(item)) return { kind: 'nearestWeekday', date: 'last' };
  if (/^\d+W$/i.test(item)) {
    const date = Number.parseInt(item, 10);
    if (date < 1 || date > 31) throw badItem('dayOfMonth', item);
    return { kind: 'nearestWeekday', date };
  }
  return { kind: 'dates', values: itemValues('dayOfMonth', item, seed) };
}

function parseWeekday(item: string, seed: string): DayItem {
  const [, weekday, nth] = /^(\d|[a-z]{3,9}?)(?:L|#([1-5]))$/i.exec(item) ?? [];
  const values = itemValues('dayOfWeek', weekday ?? item, seed);
  return weekday === undefined
    ? { kind: 'weekdays', values }
    : { kind: 'nthWeekday', values, nth: nth === undefined ? 'last' : Number(nth) };
}

function matches(item: DayItem, day: CalendarDay): boolean {
  const { date, weekday, daysInMonth } = day;
  switch (item.kind) {
    case 'dates':
      return item.values.includes(date);
    case 'weekdays':
      return item.values.includes(weekday);
    case 'lastDate':
      return date === daysInMonth;
    case 'nearestWeekday': {
      const wanted = item.date === 'last' ? daysInMonth : item.date;
      return wanted <= daysInMonth && date === nearestWeekday(wanted, day);
    }
    case 'nthWeekday':
      return (
        item.values.includes(weekday) &&
        (item.nth === 'last' ? date + 7 > daysInMonth : Math.ceil(date / 7) === item.nth)
      );
  }
}

/** The Monday to Friday nearest to `date`, never outside the month that `day` is in. */
function nearestWeekday(date: number, day: CalendarDay): number {
  const weekday = (day.weekday + date - day.date + 35) % 7;
  if (weekday === 6) return date === 1 ? 3 : date - 1;
  if (weekday === 0) return date === day.daysInMonth ? date - 2 : date + 1;
  return date;
}
