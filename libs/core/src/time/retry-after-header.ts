import { DateTime } from 'luxon';
import { DAY, SECOND } from './duration.js';

// A server that sends milliseconds or a Unix time by mistake must not stop a schedule for years.
const LONGEST_WAIT_MS = DAY;

/** How many milliseconds a reply's `Retry-After` asks for. Nothing if it has none that can be read. */
export function readRetryAfter(
  headers: { 'retry-after'?: string; date?: string },
  now: number,
): number | undefined {
  const given = headers['retry-after'] ?? '';
  // A date is by the server's clock, so it is compared with that where the reply gives it.
  const ms = /^\d+(\.\d+)?$/.test(given)
    ? Number(given) * SECOND
    : httpDate(given) - (httpDate(headers.date ?? '') || now);
  return ms > 0 ? Math.min(Math.ceil(ms), LONGEST_WAIT_MS) : undefined;
}

/** NaN for any other text. */
function httpDate(text: string): number {
  try {
    return DateTime.fromHTTP(text).toMillis();
  } catch {
    // The application has set Luxon's `throwOnInvalid`.
    return NaN;
  }
}
