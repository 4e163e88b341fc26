import { z } from 'zod';
import { expected, parse, strict, text } from '../definitions/schema.js';
import { invalid, quote, within } from '../errors.js';
import { suggest } from '../spelling.js';
import { DAY } from '../time/duration.js';
import { dateOf, parseInstant } from '../time/instant.js';
import { indexOfName, WEEKDAY_NAMES } from '../time/spellings.js';
import { loadZone } from '../time/zone.js';

/** A named set of days, for a schedule's `only` and `except`. */
export interface CalendarInput {
  /** Dates, and inclusive ranges such as `2027-12-24..2027-12-31`. */
  dates?: readonly string[];
  /** Names of weekdays, and ranges such as `mon-fri`. */
  weekdays?: readonly string[];
}

/** Days are counted from 1970-01-01, in whichever zone the calendar is used. */
export interface Calendar {
  /** Inclusive, ascending, and not touching. */
  days: [first: number, last: number][];
  /** 0 is Sunday. */
  weekdays: number[];
}

const WEEKDAYS = WEEKDAY_NAMES.map((name) => name.toLowerCase());
const MAX_DATES = 20_000;

const list = z
  .array(text, expected('a list'))
  .max(MAX_DATES, `expected at most ${MAX_DATES} entries`);
export const calendarFields = strict({ dates: z.optional(list), weekdays: z.optional(list) });

export function parseCalendar(input: unknown): Calendar {
  const { dates, weekdays } = parse(calendarFields, input);
  if (!dates && !weekdays)
    throw invalid('a calendar needs "dates", "weekdays" or, in a file, "ics"');
  const ranges = (dates ?? []).map((date, index) =>
    within(['dates', index], () => parseDates(date)),
  );
  const named = (weekdays ?? []).flatMap((day, index) =>
    within(['weekdays', index], () => parseWeekdays(day)),
  );

  const days: Calendar['days'] = [];
  for (const [first, last] of ranges.sort((a, b) => a[0] - b[0])) {
    const previous = days.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else days.push([first, last]);
  }
  return { days, weekdays: [...new Set(named)].sort() };
}

/** Reads a date, or two with `..` between them. */
export function parseDates(written: string): [number, number] {
  const ends = written.split('..', 3).map((date) => {
    if (dateOf(date) === undefined) {
      throw invalid(
        `expected a date such as 2027-12-24, or a range such as 2027-12-24..2027-12-31, got ${quote(written)}`,
      );
    }
    return parseInstant(date, loadZone('UTC')).at / DAY;
  });
  const [first = 0, last = first] = ends;
  if (ends.length > 2 || last < first)
    throw invalid(`a range runs from one date to a later one, got ${quote(written)}`);
  return [first, last];
}

/** Reads `sat`, `Saturday`, or a range such as `mon-fri`, which may pass through Sunday. */
function parseWeekdays(written: string): number[] {
  const [first = 0, last = first] = written.split(/(?<=^[^-.]*)(?:-|\.\.)/).map((part) => {
    const name = part.trim().toLowerCase();
    const index = indexOfName(WEEKDAYS, name);
    if (index < 0) throw invalid(`unknown weekday ${quote(part)}; ${suggest(name, WEEKDAYS)}`);
    return index;
  });
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, offset) => (first + offset) % 7);
}

/** Whether a day is in the calendar, and the first later day for which that may differ. */
export function calendarOn(
  { days, weekdays }: Calendar,
  day: number,
): { inside: boolean; until: number } {
  if (weekdays.length === 7) return { inside: true, until: Infinity };
  const [first = Infinity, last = Infinity] = days.find((range) => range[1] >= day) ?? [];
  if (first <= day) return { inside: true, until: last + 1 };
  // The first of January 1970 was a Thursday.
  const named = (one: number): boolean => weekdays.includes((((one + 4) % 7) + 7) % 7);
  let until = weekdays.length === 0 ? Infinity : day + 1;
  while (until < Infinity && named(until) === named(day)) until++;
  return { inside: named(day), until: named(day) ? until : Math.min(until, first) };
}
