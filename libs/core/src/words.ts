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

// Control characters, line separators, and the marks that reorder text.
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069]/gu;

/** Users' text on one line, with anything that would steer a terminal spelled out. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => {
    if (character === '\n') return '\\n';
    if (character === '\t') return ' ';
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}
