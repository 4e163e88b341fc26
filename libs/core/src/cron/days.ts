import { badItem, itemValues } from './field.js';

export interface CalendarDay {
  date: number;
  /** 0 is Sunday. */
  weekday: number;
  daysInMonth: number;
}

export type DayTest = (day: CalendarDay) => boolean;
export type DayMatch = 'any' | 'all';

/** Reads the day-of-month and weekday fields as one test. */
export function parseDays(dates: string, weekdays: string, match: DayMatch, seed: string): DayTest {
  const onDate = anyOf(dates.split(',').map((item) => parseDate(item, seed)));
  const onWeekday = anyOf(weekdays.split(',').map((item) => parseWeekday(item, seed)));
  const bothRestricted = ![dates, weekdays].some((field) => field === '*' || field === '?');
  return bothRestricted && match === 'any'
    ? anyOf([onDate, onWeekday])
    : (day): boolean => onDate(day) && onWeekday(day);
}

function anyOf(tests: DayTest[]): DayTest {
  return (day) => tests.some((test) => test(day));
}

function parseDate(item: string, seed: string): DayTest {
  if (/^L$/i.test(item)) return (day) => day.date === day.daysInMonth;
  if (/^LW$/i.test(item)) return (day) => day.date === nearestWeekday(day.daysInMonth, day);
  if (/^\d+W$/i.test(item)) {
    const date = Number.parseInt(item, 10);
    if (date < 1 || date > 31) throw badItem('dayOfMonth', item);
    return (day) => date <= day.daysInMonth && day.date === nearestWeekday(date, day);
  }
  const dates = itemValues('dayOfMonth', item, seed);
  return (day) => dates.includes(day.date);
}

function parseWeekday(item: string, seed: string): DayTest {
  const [, weekday = item, last, nth] = /^(\d|[a-z]{3,9}?)(?:(L)|#([1-5]))$/i.exec(item) ?? [];
  const weekdays = itemValues('dayOfWeek', weekday, seed);
  return (day) =>
    weekdays.includes(day.weekday) &&
    (last === undefined || day.date + 7 > day.daysInMonth) &&
    (nth === undefined || Math.ceil(day.date / 7) === Number(nth));
}

/** The Monday to Friday nearest to `date`, never outside the month that `day` is in. */
function nearestWeekday(date: number, day: CalendarDay): number {
  const weekday = (day.weekday + date - day.date + 35) % 7;
  if (weekday === 6) return date === 1 ? 3 : date - 1;
  if (weekday === 0) return date === day.daysInMonth ? date - 2 : date + 1;
  return date;
}
