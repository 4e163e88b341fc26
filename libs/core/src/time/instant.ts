import { DateTime, FixedOffsetZone } from 'luxon';
import { invalid, quote, within } from '../errors.js';
import { DAY, floorToSecond } from './duration.js';
import { STANDARD_TIME, standardTime } from './spellings.js';
import { instantOfWall } from './wall-clock.js';
import type { Zone } from './zone.js';

/** The end of the year 9999, past which ISO strings change shape. Nothing is due later. */
export const END_OF_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);

export interface Instant {
  at: number;
  /** The wall time as written, when the text gave no offset. */
  wall?: number;
}

/** Reads a date and time. Without an offset it is read in `zone`, as `dst: once` would. */
export function parseInstant(text: string, zone: Zone): Instant {
  const [, year, month = '', day = '', hour = '0', rest = ':00', offset] =
    STANDARD_TIME.exec(standardTime(text).trim()) ?? [];
  if (year === undefined) {
    throw invalid(
      `expected a date and time with the year first or the month by name, such as 2027-03-01T09:00, ` +
        `2027-03-01T09:00:00+01:00 or 1 March 2027, got ${quote(text)}`,
    );
  }
  const pad = (part: string): string => part.padStart(2, '0');
  const suffix = offset?.toUpperCase().replace('UTC', 'Z') ?? '';
  const parsed = DateTime.fromISO(
    `${year}-${pad(month)}-${pad(day)}T${pad(hour)}${rest}${suffix}`,
    {
      zone: FixedOffsetZone.utcInstance,
    },
  );
  if (!parsed.isValid) throw invalid(`${quote(text)} is not a date and time that exists`);
  const written = parsed.toMillis();
  if (offset !== undefined) return { at: written };

  const wall = floorToSecond(written);
  return { at: instantOfWall(zone, wall) + (written - wall), wall };
}

/** Reads an inclusive end. A date alone takes in the whole of that day. */
export function parseEnd(text: string, zone: Zone): number {
  const { at, wall } = parseInstant(text, zone);
  return wall === undefined || standardTime(text).includes(':')
    ? at
    : instantOfWall(zone, wall + DAY) - 1;
}

/** A date alone as `2027-03-01`. Nothing if the text is not one. */
export function dateOf(text: string): string | undefined {
  const [date, , , , hour] = STANDARD_TIME.exec(standardTime(text).trim()) ?? [];
  return hour === undefined ? date : undefined;
}

export function toIso(instant: number): string {
  return new Date(instant).toISOString();
}

/** An instant. Text without an offset is read in the schedule's zone, unless the option says otherwise. */
export type Time = Date | string;

export function readTime(field: string, time: Time, zone: Zone): number {
  return typeof time === 'string'
    ? within([field], () => parseInstant(time, zone).at)
    : time.getTime();
}
