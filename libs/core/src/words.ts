import { DAY, HOUR, MINUTE, SECOND } from './time/duration.js';

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A length of time, roughly. */
export function describeSpan(ms: number): string {
  if (ms < SECOND) return `${ms}ms`;
  if (ms < 2 * MINUTE) return `${(ms / SECOND).toFixed(1)}s`;
  if (ms < 2 * HOUR) return `${Math.round(ms / MINUTE)}m`;
  return ms < 3 * DAY ? `${(ms / HOUR).toFixed(1)}h` : `${Math.round(ms / DAY)}d`;
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
