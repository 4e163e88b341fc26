import type { DayMatch } from '../cron/days.js';
import { parseExpression } from '../cron/expression.js';
import { samePattern } from '../cron/pattern.js';
import { invalid, within } from '../errors.js';
import { cronSource } from '../ticks/cron-source.js';
import { lastTickUpTo } from '../ticks/search.js';
import type { Tick, TickSource } from '../ticks/tick.js';
import type { DstPolicy } from '../time/wall-clock.js';
import { loadZone, type Zone } from '../time/zone.js';

/** The fields of a window that decide when it is open. */
export interface WindowRule {
  /** A cron expression for when it opens. */
  start: string;
  /** A cron expression for when it closes. */
  end: string;
  /** The IANA zone of both expressions. `UTC` by default. */
  timeZone?: string;
  /** What happens to a time that a clock change skips or repeats. */
  dst?: DstPolicy;
  /** Whether either or both of an expression's day fields must match. */
  dayMatch?: DayMatch;
}

/** From `start`, inclusive, to `end`, exclusive. */
export interface Span {
  start: number;
  end: number;
}

const MAX_EMPTY_SPANS = 10;

/** A window is open from a start to an end that have no other start or end between them. */
export class Spans {
  readonly zone: Zone;
  readonly #starts: TickSource;
  readonly #ends: TickSource;
  #known: { from: number; span: Span | undefined } | undefined;

  constructor({ start, end, timeZone = 'UTC', dst = 'once', dayMatch = 'any' }: WindowRule) {
    const zone = within(['timeZone'], () => loadZone(timeZone));
    const read = (field: string, text: string): Parameters<typeof cronSource>[0] =>
      within([field], () => {
        const expression = parseExpression(text, dayMatch, '');
        if ('interval' in expression || expression.timeZone !== undefined || /\bH\b/i.test(text)) {
          throw invalid('a window takes no @every, H or TZ=; its zone goes in "timeZone"');
        }
        return expression;
      });
    const [starts, ends] = [read('start', start), read('end', end)];
    if (starts.matchesEver && samePattern(starts.pattern, ends.pattern)) {
      throw invalid('this means the same as "start", so the window would never close', ['end']);
    }
    this.zone = zone;
    this.#starts = cronSource(starts, zone, dst);
    this.#ends = cronSource(ends, zone, dst);
  }

  /** The span that is open at `instant`, or else the next one. */
  from(instant: number): Span | undefined {
    const known = this.#known;
    if (known && instant >= known.from && instant < (known.span?.end ?? Infinity))
      return known.span;
    const span = this.#search(instant);
    this.#known = { from: instant, span };
    return span;
  }

  /** The starts or the ends of the spans, as ticks. */
  edges(side: keyof Span): TickSource {
    const source = side === 'start' ? this.#starts : this.#ends;
    return {
      next: (after): Tick | undefined => {
        let span = this.from(after);
        if (span && span[side] <= after) span = this.from(span.end);
        return span && source.next(span[side] - 1);
      },
    };
  }

  #search(instant: number): Span | undefined {
    let end = this.#ends.next(instant)?.at;
    // An end with no span leads to the next start, which has one unless a clock change emptied it.
    for (let tries = 0; end !== undefined && tries < MAX_EMPTY_SPANS; tries++) {
      const start = lastTickUpTo(this.#starts, end - 1);
      if (start !== undefined && this.#ends.next(start)?.at === end && !this.#isEmpty(start))
        return { start, end };
      const following = this.#starts.next(end - 1)?.at;
      end = following === undefined ? undefined : this.#ends.next(following)?.at;
    }
    return undefined;
  }

  /** A gap that swallows a start can put it on the same instant as the end that follows it. */
  #isEmpty(start: number): boolean {
    const [opening, closing] = [this.#starts, this.#ends].map((source) => source.next(start - 1));
    const wallOf = (tick: Tick | undefined): number =>
      tick?.local?.wall ?? start + this.zone.offsetAt(start);
    return closing?.at === start && wallOf(opening) < wallOf(closing);
  }
}
