import { DateTime } from 'luxon';
import { describeSpan, loadZone, readTime, within } from '#core';

/** Reads `--from`. Without an offset it is in the given zone, never the host's. */
export function readFrom(text: string | undefined, timeZone = 'UTC'): Date {
  if (text === undefined) return new Date();
  const zone = within(['--tz'], () => loadZone(timeZone));
  return new Date(readTime('--from', text, zone));
}

export function showUtc(time: Date | string | null): string {
  return time === null ? '' : new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function showLocal(time: Date, zone: string): string {
  return DateTime.fromJSDate(time, { zone }).setLocale('en').toFormat('ccc yyyy-MM-dd HH:mm:ss ZZ');
}

/** The time between two instants, roughly, or nothing if either is missing. */
export function showSpan(from: string | null, to: string | null): string {
  return from === null || to === null ? '' : describeSpan(Date.parse(to) - Date.parse(from));
}
