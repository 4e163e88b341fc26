import { z } from 'zod';
import { brand } from './brand.js';
import { date, duration, oneOf, parse, strict } from './definitions/schema.js';
import { within } from './errors.js';
import { toIso } from './time/instant.js';
import { describeSpan } from './words.js';

/** What a `RetryAfter` may hold back: the other runs of its run's group, or of its whole queue. */
export type HoldScope = 'group' | 'queue';

/** The second argument of `RetryAfter`. */
export interface RetryAfterOptions {
  /** Lets nothing else start there until the wait is over. A queue's runs without a group count as one group. */
  hold?: HoldScope;
  /** The error that led to this one, which is kept with the attempt. */
  cause?: unknown;
}

/** A wait, as the scripts take it. It has either `delayMs` or `at`. */
export interface Wait {
  delayMs?: number;
  at?: number;
  hold?: HoldScope;
}

const retryAfterOptions = strict({
  hold: z.optional(oneOf(['group', 'queue'])),
  cause: z.optional(z.unknown()),
});

/** Thrown by a handler to have its run tried again after a wait, without spending any of `backoffLimit`. */
export class RetryAfter extends Error {
  override readonly name: string = 'RetryAfter';
  /** The wait in milliseconds, or the time at which it ends. */
  readonly wait: number | Date;
  /** What else waits meanwhile. */
  readonly hold: HoldScope | undefined;

  /** `wait` is a duration such as `'60s'`, a number of milliseconds, or the `Date` at which to go on. */
  constructor(wait: string | number | Date, options: RetryAfterOptions = {}) {
    const checked = within(['RetryAfter'], () => ({
      wait: checkWait(wait),
      ...parse(retryAfterOptions, options),
    }));
    super(describeRequest(checked.wait, checked.hold), options);
    this.wait = checked.wait;
    this.hold = checked.hold;
  }
}
brand(RetryAfter, 'RetryAfter');

/** The wait that a thrown value asks for, if it is a `RetryAfter` of any copy of this package. */
export function waitAskedBy(thrown: unknown): Wait | undefined {
  try {
    if (!(thrown instanceof RetryAfter)) return undefined;
    const { wait, hold } = new RetryAfter(thrown.wait, { hold: thrown.hold });
    return typeof wait === 'number' ? { delayMs: wait, hold } : { at: wait.getTime(), hold };
  } catch {
    // A getter or a proxy has thrown, or its fields were overwritten.
    return undefined;
  }
}

export function checkWait(wait: unknown): number | Date {
  // Under Jest, a date may be of another realm.
  const isDate = Object.prototype.toString.call(wait) === '[object Date]';
  return isDate ? parse(date, new Date(wait as Date)) : parse(duration, wait);
}

function describeRequest(wait: number | Date, hold: HoldScope | undefined): string {
  const when = typeof wait === 'number' ? `in ${describeSpan(wait)}` : `at ${toIso(+wait)}`;
  return `try again ${when}${hold ? `, and hold the ${hold} until then` : ''}`;
}
