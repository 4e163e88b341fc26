import { DAY, MINUTE, SECOND } from '../time/duration.js';
import type { DayTest } from './days.js';

/** The wall times that a cron expression names. It knows nothing of zones. */
export interface Pattern {
  seconds: readonly number[];
  minutes: readonly number[];
  hours: readonly number[];
  months: readonly number[];
  days: DayTest;
}

// Every shape of year comes round within 40 years, so a pattern with no match by then has none.
const SEARCH_MONTHS = 41 * 12;

/** The first wall time at or after `earliest` that the pattern matches. */
export function firstMatch(pattern: Pattern, earliest: number): number | undefined {
  const start = new Date(earliest);
  const [year, firstMonth] = [start.getUTCFullYear(), start.getUTCMonth()];
  for (let month = firstMonth; month < firstMonth + SEARCH_MONTHS; month++) {
    if (!pattern.months.includes((month % 12) + 1)) continue;
    const monthStart = Date.UTC(year, month);
    const daysInMonth = (Date.UTC(year, month + 1) - monthStart) / DAY;
    const firstWeekday = new Date(monthStart).getUTCDay();
    for (let date = month === firstMonth ? start.getUTCDate() : 1; date <= daysInMonth; date++) {
      if (!pattern.days({ date, daysInMonth, weekday: (firstWeekday + date - 1) % 7 })) continue;
      const midnight = monthStart + (date - 1) * DAY;
      const second = firstSecondOfDay(pattern, (earliest - midnight) / SECOND);
      if (second !== undefined) return midnight + second * SECOND;
    }
  }
  return undefined;
}

function firstSecondOfDay(pattern: Pattern, earliest: number): number | undefined {
  for (const hour of pattern.hours) {
    if ((hour + 1) * 3600 <= earliest) continue;
    for (const minute of pattern.minutes) {
      const start = hour * 3600 + minute * 60;
      if (start + 60 <= earliest) continue;
      const second = pattern.seconds.find((candidate) => start + candidate >= earliest);
      if (second !== undefined) return start + second;
    }
  }
  return undefined;
}

/** How many times it matches in an hour that it names, up to and including `ms` into that hour. */
export function matchesInHour({ minutes, seconds }: Pattern, ms: number): number {
  const minute = Math.floor(ms / MINUTE);
  const earlier = minutes.filter((one) => one < minute).length * seconds.length;
  const own = minutes.includes(minute) ? seconds.filter((one) => one * SECOND <= ms % MINUTE) : [];
  return earlier + own.length;
}

/** Whether two patterns match exactly the same wall times, however they were written. */
export function samePattern(a: Pattern, b: Pattern): boolean {
  const times = ({ seconds, minutes, hours }: Pattern): string =>
    JSON.stringify([seconds, minutes, hours]);
  if (times(a) !== times(b)) return false;
  // The days repeat every 28 years within a century.
  for (let midnight = 0; midnight < 28 * 366 * DAY;) {
    const match = firstMatch(a, midnight);
    if (match !== firstMatch(b, midnight)) return false;
    midnight = (Math.floor((match ?? Infinity) / DAY) + 1) * DAY;
  }
  return true;
}
