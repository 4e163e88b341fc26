import type { DayMatch } from '../cron/days.js';
import { parseExpression } from '../cron/expression.js';
import { samePattern } from '../cron/pattern.js';
import { invalid, within } from '../errors.js';
import { cronSource } from '../ticks/cron-source.js';
import { lastTickUpTo } from '../ticks/search.js';
import type { Tick, TickSource } from '../ticks/tick.js';
import type { DstPolicy } from '../time/wall-clock.js';
import { loadZone } from '../time/zone.js';

/** The fields of a window that decide when it is open. */
export interface WindowRule {
  start: string;
  end: string;
  timeZone?: string;
  dst?: DstPolicy;
  dayMatch?: DayMatch;
}

/** From `start`, inclusive, to `end`, exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A window is open from a start to an end that have no other start or end between them. */
export class Spans {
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
    return {
      next: (after): Tick | undefined => {
        let span = this.from(after);
        if (span && span[side] <= after) span = this.from(span.end);
        return span && { at: span[side] };
      },
    };
  }

  #search(instant: number): Span | undefined {
    const nearest = this.#ends.next(instant)?.at;
    const span = nearest === undefined ? undefined : this.#endingAt(nearest);
    if (span || nearest === undefined) return span;
    // No start has come since the end before that one. The next start does have a span.
    const start = this.#starts.next(nearest - 1)?.at;
    const end = start === undefined ? undefined : this.#ends.next(start)?.at;
    return end === undefined ? undefined : this.#endingAt(end);
  }

  #endingAt(end: number): Span | undefined {
    const start = lastTickUpTo(this.#starts, end - 1);
    return start !== undefined && this.#ends.next(start)?.at === end ? { start, end } : undefined;
  }
}
