import { z } from 'zod';
import { expected, name, rewritten, strict } from '../definitions/schema.js';
import { invalid, quote } from '../errors.js';
import { DAY, SECOND } from '../time/duration.js';
import { parseEnd, parseInstant } from '../time/instant.js';
import { standardClock, standardTime } from '../time/spellings.js';
import { loadZone, type Zone } from '../time/zone.js';
import { Spans, type WindowRule } from '../windows/spans.js';
import { type Calendar, calendarOn, parseDates } from './calendar.js';

/**
 * An entry of `only` or `except`: a date, a range of dates, hours such as `22:00-06:00`, a calendar
 * or a window.
 */
export type PeriodInput = string | { calendar: string } | { window: string };

/** The calendars and windows that a schedule names, by id, as they were when it was last applied. */
export type References = Record<string, Calendar | WindowRule>;

/** Whether an instant is in a period, and an instant up to which that stays so. */
export type Period = (instant: number) => { inside: boolean; until: number };

const periodError = expected(
  'a date, a range of dates, "22:00-06:00", { calendar: NAME } or { window: NAME }',
);

const named = strict({ calendar: z.optional(name), window: z.optional(name) }).refine(
  ({ calendar, window }) => (calendar === undefined) !== (window === undefined),
  periodError,
) as z.ZodType<PeriodInput>;

export const periods: z.ZodType<PeriodInput[]> = z.preprocess(
  (input) => (Array.isArray(input) ? (input as unknown[]) : [input]),
  z
    .array(z.union([rewritten(standardPeriod), named], periodError))
    .max(1000, 'expected at most 1000 entries; use a calendar'),
);

export function referenceOf(period: PeriodInput): string | undefined {
  if (typeof period === 'string') return undefined;
  return 'calendar' in period ? `calendar:${period.calendar}` : `window:${period.window}`;
}

/** Dates and times of day are read in `zone`. A window has a zone of its own. */
export function compilePeriod(
  period: PeriodInput,
  zone: Zone,
  references: References = {},
): Period {
  const id = referenceOf(period);
  if (id === undefined) return onClock(zone, parseWritten(period as string));
  const found = references[id];
  if (!found) throw invalid(`unknown ${id.replace(':', ' ')}`);
  if ('days' in found) return onClock(zone, onDays(found));

  const spans = new Spans(found);
  return (instant) => {
    const { start = Infinity, end = Infinity } = spans.from(instant) ?? {};
    return start <= instant ? { inside: true, until: end } : { inside: false, until: start };
  };
}

const TIMES = /^\s*(\d\d?):([0-5]\d)(?::([0-5]\d))?\s*[-–]\s*(\d\d?):([0-5]\d)(?::([0-5]\d))?\s*$/;

/** Both ends of a range in their standard spelling. */
function standardPeriod(typed: string): string {
  if (TIMES.test(typed)) return typed;
  const clocks = typed.split(/[-–]/, 3).map(standardClock).join('-');
  return TIMES.test(clocks) ? clocks : typed.split('..', 3).map(standardTime).join('..');
}

/** Reads an entry that is not a name, as a period of wall time. */
export function parseWritten(typed: string): Period {
  const written = standardPeriod(typed);
  if (!/^\s*\d/.test(written)) {
    throw invalid(
      `expected a date or times of day; for a name, write { calendar: ${quote(written)} }`,
    );
  }
  if (!written.includes(':')) return onDays({ days: [parseDates(written)], weekdays: [] });

  if (written.includes('..')) return between(written);

  const parts = TIMES.exec(written) ?? [];
  const [from = NaN, to = NaN] = [1, 4].map(
    (at) =>
      (Number(parts[at]) * 3600 + Number(parts[at + 1]) * 60 + Number(parts[at + 2] ?? 0)) * SECOND,
  );
  if (!(from < DAY && to <= DAY) || from === to) {
    throw invalid(
      `expected two different times of day, such as "22:00-06:00", got ${quote(written)}`,
    );
  }
  const length = to > from ? to - from : to + DAY - from;
  return (wall) => {
    const since = (((wall - from) % DAY) + DAY) % DAY;
    const inside = since < length;
    return { inside, until: length === DAY ? Infinity : wall - since + (inside ? length : DAY) };
  };
}

/** From one date and time to another, both included. */
function between(written: string): Period {
  const utc = loadZone('UTC');
  const [first = '', last = '', extra] = written.split('..', 3);
  const [from, to] = [parseInstant(first, utc).wall, parseInstant(last, utc).wall];
  if (from === undefined || to === undefined || to < from || extra !== undefined) {
    throw invalid(
      `a range runs from one time to a later one, without offsets, got ${quote(written)}`,
    );
  }
  const end = parseEnd(last, utc) + 1;
  return (wall) => ({
    inside: wall >= from && wall < end,
    until: [from, end].find((edge) => edge > wall) ?? Infinity,
  });
}

function onDays(calendar: Calendar): Period {
  return (wall) => {
    const { inside, until } = calendarOn(calendar, Math.floor(wall / DAY));
    return { inside, until: until * DAY };
  };
}

/** Turns a period of wall time into one of instants. Its answer holds no further than a clock change. */
function onClock(zone: Zone, period: Period): Period {
  return (instant) => {
    const offset = zone.offsetAt(instant);
    const { inside, until: wall } = period(instant + offset);
    const until = wall - offset;
    // Looking for changes far ahead is slow, and none moves the clock by more than a day. But one
    // that sets it back soon may lead out of the period by the way it came in.
    const soon = instant + 2 * DAY;
    const change = zone.changeBetween(instant, Math.min(until, soon));
    return { inside, until: change?.at ?? (until <= soon ? until : until - DAY) };
  };
}
