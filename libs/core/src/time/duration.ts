import { invalid, quote } from '../errors.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The longest duration anywhere, so that sums of instants and durations stay exact. */
export const MAX_DURATION = 36_500 * DAY;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const TERM = /(\d{1,15}(?:\.\d{1,9})?)\s*(ms|[smhdw])\s*/giy;

/** Reads `90s` or `1h30m` as milliseconds. A day is 24 hours. */
export function parseDuration(text: string): number {
  const trimmed = text.trim();
  if (/^\d+\s*M$/.test(trimmed)) {
    throw invalid(`${quote(text)} could be minutes or months; write "m", or use cron for months`);
  }
  let total = 0;
  let length = 0;
  for (const [term, amount, unit = ''] of trimmed.matchAll(TERM)) {
    total += Number(amount) * (UNITS[unit.toLowerCase()] ?? 0);
    length += term.length;
  }
  if (length === 0 || length !== trimmed.length) {
    throw invalid(`expected a duration with units, such as 90s, 1h30m or 2d, got ${quote(text)}`);
  }
  if (total > MAX_DURATION) throw invalid(`${quote(text)} is longer than the limit of 100 years`);
  return Math.round(total);
}

/** Reads the duration of `every` or `@every`. */
export function parseInterval(text: string): number {
  const interval = parseDuration(text);
  if (interval === 0 || interval % SECOND !== 0) {
    throw invalid(`expected a duration of whole seconds, at least 1s, got ${quote(text)}`);
  }
  return interval;
}

export function floorToSecond(instant: number): number {
  return Math.floor(instant / SECOND) * SECOND;
}
