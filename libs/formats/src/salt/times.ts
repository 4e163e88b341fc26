// Salt reads times with Python's dateutil, which fills in what is left out from today's date.
import { DateTime } from 'luxon';
import { collect, dateOf, quote } from '#core';
import type { Setting } from '../setting.js';

/** A time of day, which recurs unless it has a `date`. */
export interface SaltTime {
  /** Seconds since midnight. */
  second: number;
  /** As in cron: day of month, month and weekday. */
  days: string;
  /** Its wall time, as if that were UTC. */
  date?: DateTime;
}

const TIME =
  /(?:T|\b)(\d\d?)(?:(?::(\d\d)(?::(\d\d))?)\s*(?:([ap])\.?m\b\.?)?|\s*([ap])\.?m\b\.?)/i;
const WEEKDAY = /\b(sun|mon|tue|wed|thu|fri|sat)(?:day|s|sday|nesday|r|rs|rsday|urday)?\b/i;

// dateutil puts the month first, whatever the host's locale.
const MONTH_FIRST = 'M/d/yyyy';
const DAYS_OF_YEAR = ['MMMM d', 'MMM d', 'd MMMM', 'd MMM'].map((format) => `${format} yyyy`);

const AS_WRITTEN = { zone: 'utc', locale: 'en-US' };

export function readTime(setting: Setting, written = setting.word()): SaltTime {
  const [clock = '', hour = '0', minute = '0', second = '0', ...halves] = TIME.exec(written) ?? [];
  const half = halves.join('').toLowerCase();
  const [weekdayName = '', weekday] = WEEKDAY.exec(written) ?? [];
  const rest = written
    .replace(clock, ' ')
    .replace(weekdayName, ' ')
    .replace(/\b(at|on|of)\b|,|(?<=\d)(st|nd|rd|th)\b/gi, ' ')
    .trim()
    .replace(/\s+/g, ' ');
  const hours =
    half && Number(hour) <= 12 ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : Number(hour);
  const time = { second: hours * 3600 + Number(minute) * 60 + Number(second) };
  const parse = (formats: string[], text = ''): DateTime | undefined =>
    formats
      .map((format) => DateTime.fromFormat(text, format, AS_WRITTEN))
      .find(({ isValid }) => isValid);

  if (hours < 24 && Number(minute) < 60 && Number(second) < 60) {
    if (rest === '' && (clock || weekday))
      return { ...time, days: `* * ${weekday?.toUpperCase() ?? '*'}` };
    const monthFirst = parse([MONTH_FIRST], rest.replace(/[-.]/g, '/'));
    const certain = collect([], [], () => dateOf(rest)?.replaceAll('/', '-'));
    const day = monthFirst ?? parse(['y-M-d'], certain);
    if (monthFirst && !certain)
      setting.notice(
        `as in Salt, the month comes first, so this is on ${monthFirst.toFormat('d MMMM')}`,
      );
    const date = day?.plus({ seconds: time.second });
    if (date) return { ...time, days: '', date };
    const yearly = parse(DAYS_OF_YEAR, `${rest} 2024`);
    if (yearly) return { ...time, days: `${yearly.day} ${yearly.month} *` };
  }
  throw setting.refusal(
    `expected a time without a zone, such as 5:00pm, Monday 17:00 or 2027-03-01 17:00, got ${quote(written)}`,
  );
}

const MAX_FORMAT_LENGTH = 200;

const STRPTIME: Record<string, string> = {
  Y: 'yyyy',
  y: 'yy',
  m: 'M',
  d: 'd',
  H: 'H',
  I: 'h',
  M: 'm',
  S: 's',
  f: 'u',
  p: 'a',
  b: 'MMM',
  B: 'MMMM',
  a: 'EEE',
  A: 'EEEE',
  j: 'o',
  '%': "'%'",
};

/** Reads a time by a format of Python's `strptime`. */
export function readFormatted(time: Setting, format: Setting): DateTime {
  const pattern = format.text() ?? '%Y-%m-%dT%H:%M:%S';
  if (pattern.length > MAX_FORMAT_LENGTH)
    throw format.refusal(`a format has at most ${MAX_FORMAT_LENGTH} characters`);
  const translated = pattern.replace(/%(.?)|[^%]+/gs, (text, code?: string) => {
    if (code === undefined) return `'${text.replaceAll("'", '')}'`;
    const token = STRPTIME[code];
    if (token === undefined) throw format.refusal(`${quote(text)} is not supported in a format`);
    return token;
  });
  const parsed = DateTime.fromFormat(time.word(), translated, AS_WRITTEN);
  if (parsed.isValid) return parsed;
  // Salt would refuse another spelling, but one with the year first can mean only one thing.
  const plain = !format.given && /^\d{4}/.test(time.word()) ? readTime(time).date : undefined;
  if (plain) return plain;
  throw time.refusal(`${quote(time.word())} does not fit the format ${quote(pattern)}`);
}

export function toCron({ second, days }: SaltTime): string {
  const fields = `${Math.floor(second / 60) % 60} ${Math.floor(second / 3600)} ${days}`;
  return second % 60 === 0 ? fields : `${second % 60} ${fields}`;
}

/** As the native file writes a date and time, `shift` seconds later. */
export function toWall(date: DateTime, shift = 0): string {
  return date.plus({ seconds: shift }).toFormat("yyyy-MM-dd'T'HH:mm:ss");
}

/** As the native file writes times of day, with the end excluded. */
export function toTimesOfDay(from: number, to: number): string {
  const clock = (second: number): string =>
    [second / 3600, (second / 60) % 60, second % 60]
      .map((part) => String(Math.floor(part)).padStart(2, '0'))
      .join(':')
      .replace(/:00$/, '');
  return `${clock(from % 86_400)}-${clock(to)}`;
}
