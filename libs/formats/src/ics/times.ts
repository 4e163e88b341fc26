import ICAL from 'ical.js';
import { DateTime } from 'luxon';
import { DAY, quote, SECOND } from '#core';
import { type Property, refusal } from './components.js';

export interface IcsTime {
  /** What the clock shows, in milliseconds as if it were UTC. */
  wall: number;
  isDate: boolean;
  /** A TZID, `UTC` or an offset. A date has none, nor has a floating time. */
  zone?: string | undefined;
}

const TIME =
  /^(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d)(?::?([0-5]\d|60)(?:[.,]\d+)?)?)?(Z|(?<=T.*)[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?$/i;
const DURATION = /^\+?P(?=.*\d)(\d{1,6}W)?(\d{1,7}D)?(T(\d{1,8}H)?(\d{1,9}M)?(\d{1,9}S)?)?$/i;

/** A value without a time of day is a date, whether or not it says VALUE=DATE. */
export function parseTime(property: Property, text = property.value): IcsTime {
  const [, year, month, day, hour, minute = 0, second = 0, offset] = TIME.exec(text.trim()) ?? [];
  const isDate = hour === undefined || property.type === 'date';
  // A leap second belongs to the minute that it ends.
  const fields = [year, month, day, ...(isDate ? [] : [hour, minute, Math.min(+second, 59)])];
  const time =
    year === undefined
      ? undefined
      : DateTime.utc(...(fields.map(Number) as [number, number, number]));
  if (!time?.isValid) {
    throw refusal(
      property,
      `${property.name}: expected a date such as 20271225, or a time such as 20271225T090000, got ${quote(text)}`,
    );
  }
  const zone = offset?.replace(/Z/i, 'UTC') ?? property.parameters.tzid;
  return { wall: time.toMillis(), isDate, zone: isDate ? undefined : zone };
}

export function parseLength(property: Property, text = property.value): number {
  if (DURATION.test(text))
    return ICAL.Duration.fromString(text.toUpperCase().replace('+', '')).toSeconds() * SECOND;
  throw refusal(property, `${property.name}: expected a duration such as P1D, got ${quote(text)}`);
}

/** The values of properties that hold lists. */
export function* valuesOf(properties: Property[]): Generator<[Property, string]> {
  for (const property of properties)
    for (const [value] of property.value.matchAll(/[^,\s]+/g)) yield [property, value];
}

export function midnightOf(wall: number): number {
  return Math.floor(wall / DAY) * DAY;
}
