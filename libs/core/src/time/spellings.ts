// Rewrites dates and times as people type them into the one form that is parsed and stored.
import { DateTime } from 'luxon';
import { invalid, quote } from '../errors.js';

/** A year-first date, with or without a time and an offset. */
export const STANDARD_TIME =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:(?:T|\s+)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(Z|UTC|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/i;

export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
export const WEEKDAY_NAMES = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

const MAX_LENGTH = 100;

const CLOCK = /^(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)? ?(?:([ap])\.?m\.?)?$/i;

// What follows the date: a clock, then a zone, which JavaScript follows with its name in brackets.
const TIME =
  /(?:(?<=\d)T|,? (?:at )?)(\d\d?(?::[\d:.,]+(?: ?[ap]\.?m\.?)?| ?[ap]\.?m\.?)) ?(?:(?:UTC|GMT)?([+-][\d:]+)|([a-z][\w/]*))?(?: \(.*\))?$/i;

const A_CLOCK = String.raw`\d\d?(?::[\d:.]+(?: ?[ap]\.?m\.?)?| ?[ap]\.?m\.?)`;
const TIME_FIRST = new RegExp(
  String.raw`^(?:at )?(${A_CLOCK}(?: ?(?:Z|UTC|GMT))?(?: ?[+-]\d[\d:]*)?),? (?:on )?(.+)`,
  'i',
);
// As `date` and git print it.
const YEAR_LAST = new RegExp(String.raw` (${A_CLOCK}(?: \S+)?) (\d{4})(?= [+-]\d+$|$)`, 'i');

// Each brings a spelling nearer to a date that is followed by a clock with colons.
const REWRITES: [RegExp, (found: string, ...groups: string[]) => string][] = [
  [/\s+/g, (): string => ' '],
  [
    /^\d{4}(?:-?W\d\d-?\d|-\d{3})(?=$|[T ])/i,
    (day): string => DateTime.fromISO(day.toUpperCase(), { zone: 'utc' }).toISODate() ?? day,
  ],
  [/^(\d{4})(\d\d)(\d\d)(?!\d)/, (_, year, month, day): string => `${year}-${month}-${day}`],
  [/(?<=\dT)(?:\d\d){2,3}(?![\d:])/i, (clock): string => clock.replace(/\d\d(?=\d)/g, '$&:')],
  [/(?<=\dT)\d\d(?=$| ?[Z+-])/i, (hour): string => `${hour}:00`],
  [/(?:(?<![^ ])12(?::00)? ?|\b)(?:noon|midday)\b/i, (): string => '12:00'],
  [TIME_FIRST, (_, time, date): string => `${date} ${time}`],
  [YEAR_LAST, (_, time, year): string => ` ${year} ${time}`],
];

/**
 * The standard form of a date, with its time if it has one. Text that is standard already, or is no
 * date at all, comes back as it is. Text that could mean two things is refused.
 */
export function standardTime(text: string): string {
  if (text.length > MAX_LENGTH || STANDARD_TIME.test(text.trim())) return text;
  const plain = REWRITES.reduce(
    (written, [pattern, rewrite]) => written.replace(pattern, rewrite),
    text.normalize('NFKC').trim(),
  );
  const [time = '', clock, offset = '', zone] = TIME.exec(plain) ?? [];
  const date = standardDate(plain.slice(0, plain.length - time.length), text);
  if (date === undefined || clock === undefined) return date ?? text;
  if (zone !== undefined && !/^(Z|UTC|GMT)$/i.test(zone)) {
    throw invalid(
      `the zone in ${quote(text)} is not read; give an offset such as +01:00, or set the time zone`,
    );
  }
  const standard = `${date}T${standardClock(clock)}${zone ? 'Z' : offset.replace(/^(.)(\d)\b/, '$10$2')}`;
  return STANDARD_TIME.test(standard) ? standard : text;
}

/** `5pm` as `17:00`. Text that is no time of day comes back as it is. */
export function standardClock(text: string): string {
  const [, hour, rest, half] = CLOCK.exec(text.trim()) ?? [];
  if (hour === undefined || (half ? Number(hour) > 12 : !rest)) return text;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  return pad(hours) + (rest ?? ':00');
}

function standardDate(written: string, whole: string): string | undefined {
  const words = written
    .replace(/(?<=\d)(st|nd|rd|th)\b|\b(the|of)\b/gi, ' ')
    .split(/[ ,./\-–年月日]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)/i)
    .filter(Boolean);
  const weekday = indexOfName(WEEKDAY_NAMES, words[0]);
  const [first, second] = readingsOf(weekday < 0 ? words : words.slice(1));
  if (first !== undefined && second !== undefined) {
    throw invalid(
      `${quote(whole)} is ambiguous, as the day or the month may come first; ` +
        `write it with the year first: ${first} or ${second}`,
    );
  }
  const actual = WEEKDAY_NAMES[new Date(first ?? NaN).getUTCDay()];
  if (weekday >= 0 && actual !== undefined && actual !== WEEKDAY_NAMES[weekday])
    throw invalid(`${quote(whole)} names the wrong weekday; that date is a ${actual}`);
  return first;
}

/** Each date that three words can stand for. The year has four digits, and is first or last. */
function readingsOf(words: string[]): string[] {
  if (words.length !== 3) return [];
  const [a = '', b = '', c = ''] = words;
  const orders = [
    [a, b, c],
    [c, b, a],
    [c, a, b],
  ];
  const dates = orders.flatMap(([year = '', month = '', day = '']) => {
    const number = /^\d\d?$/.test(month) ? Number(month) : indexOfName(MONTH_NAMES, month) + 1;
    const fits = /^\d{4}$/.test(year) && number >= 1 && number <= 12 && /^\d\d?$/.test(day);
    return fits ? `${year}-${pad(number)}-${pad(Number(day))}` : [];
  });
  return [...new Set(dates)];
}

/** A name may be cut short, down to three letters. */
export function indexOfName(names: readonly string[], word = ''): number {
  const typed = word.toLowerCase();
  return typed.length < 3 ? -1 : names.findIndex((name) => name.toLowerCase().startsWith(typed));
}

export function pad(number: number): string {
  return String(number).padStart(2, '0');
}
