import { DateTime } from 'luxon';
import type { ScheduleInput } from '#core';
import type { Setting } from '../setting.js';

/** Those of cron-parser's macros that we lack. */
const MACROS = new Map([
  ['@secondly', '* * * * * *'],
  ['@minutely', '* * * * *'],
  ['@weekdays', '0 0 * * 1-5'],
  ['@weekends', '0 0 * * 0,6'],
]);

/** For each of six fields: luxon's name for it, and the range that `H` is drawn from. */
const UNITS = [
  ['second', 0, 59],
  ['minute', 0, 59],
  ['hour', 0, 23],
  ['day', 1, 31],
  ['month', 1, 12],
  ['weekday', 0, 6],
] as const;

export interface PatternContext {
  /** When BullMQ means to run it next. */
  next: number;
  timeZone: string;
  /** BullMQ 5 has cron-parser 4, and BullMQ 6 has cron-parser 5. */
  isVersion5: boolean;
}

/** Rewrites what cron-parser reads in another way than we do. */
export function cronOf(
  pattern: Setting,
  context: PatternContext,
): { cron: string } & Pick<ScheduleInput, 'dayMatch'> {
  const text = (pattern.text() ?? '').trim();
  const given = (MACROS.get(text) ?? text).split(/\s+/);
  if (given[0]?.startsWith('@') || given.length > 6) return { cron: given.join(' ') };

  const fields = [...['0', '*', '*', '*', '*'].slice(0, 6 - given.length), ...given].map(
    (field, index) => pinHash(field.replaceAll('?', '*'), index, pattern, context),
  );
  let [dates = '', , weekdays = ''] = fields.slice(3);
  // Its open step goes on to 7, which is Sunday.
  weekdays = weekdays.replace(/(?<=^|,)([1-6]|mon|tue|wed|thu|fri|sat)\//gi, '$1-7/');
  if (context.isVersion5) {
    // It takes a day field that has every value for a wildcard.
    dates = dates.replace(/^(\*|1-31)(\/1)?$/, '*');
    weekdays = weekdays.replace(/^(\*|[01]-7)(\/1)?$/, '*');
  }
  const hasBothDays = dates !== '*' && weekdays !== '*';
  if (hasBothDays && context.isVersion5 && weekdays.includes('#'))
    pattern.notice(
      'BullMQ 5 holds the day of month to "#" too, and here either day field is enough',
    );
  const all = [...fields.slice(0, 3), dates, fields[4], weekdays];
  const cron = all.slice(given.length < 6 ? 1 : 0).join(' ');
  return { cron, dayMatch: hasBothDays ? 'any' : undefined };
}

/** Our own `H` would stand for another value than the next run has. */
function pinHash(field: string, index: number, pattern: Setting, context: PatternContext): string {
  const [unit, least, most] = UNITS[index] ?? UNITS[0];
  const hashed = /^H(?:\((\d+)-(\d+)\))?(?:\/(\d+))?$/.exec(field);
  if (!hashed) return field;
  const [, min = least, max = most, step] = hashed;
  const drawn = DateTime.fromMillis(context.next, { zone: context.timeZone })[unit] % (most + 1);
  const first = Number(min) + ((drawn - Number(min)) % Number(step));
  const pinned = step === undefined ? `${drawn}` : `${first}-${max}/${step}`;
  pattern.notice(
    `BullMQ draws ${field} anew for each run; it is fixed as ${pinned}, as in the next`,
  );
  return pinned;
}
