import { createHash } from 'node:crypto';
import { type Exclusions, ExclusionFilter, MAX_MOVE_DAYS } from '../calendars/exclusions.js';
import type { References } from '../calendars/periods.js';
import { DAY, SECOND } from '../time/duration.js';
import { Rule, type RuleOrigin, type When } from './rule.js';
import type { Tick, TickSource } from './tick.js';

export interface Timing extends When, Exclusions {
  /**
   * Delays each tick by up to this many seconds, or within these bounds. The delay is a hash of the
   * name and the tick.
   */
  jitterSeconds?: number | { min?: number; max: number };
  /** @hidden */
  references?: References;
}

/** In seconds, whichever way `jitterSeconds` was written. */
export function jitterBounds({ jitterSeconds: jitter = 0 }: Timing): { min: number; max: number } {
  return typeof jitter === 'number'
    ? { min: 0, max: jitter }
    : { min: jitter.min ?? 0, max: jitter.max };
}

// An extra day, for a clock change on the way.
const MAX_MOVE = (MAX_MOVE_DAYS + 1) * DAY;

/** A schedule's ticks, with which of them run and when. As a source it yields only those that run. */
export class Timetable implements TickSource {
  readonly rule: Rule;
  readonly exclusions: ExclusionFilter | undefined;
  /** The most by which a run can be due before its tick, and after it. */
  readonly lead: number;
  readonly lag: number;
  readonly #jitter: { min: number; max: number };
  readonly #moves = new Map<number, number | undefined>();
  readonly #direction: 'previous' | 'next' | undefined;

  /** No tick is moved back to `notBefore` or earlier: another scheduler may have done that day. */
  constructor(
    timing: Timing,
    private readonly origin: RuleOrigin,
    private readonly notBefore = origin.since,
  ) {
    const { only, except, onExcluded = 'skip', references } = timing;
    this.rule = new Rule(timing, origin);
    this.exclusions = (only ?? except) && new ExclusionFilter(timing, this.rule.zone, references);
    this.#direction = this.exclusions && onExcluded !== 'skip' ? onExcluded : undefined;
    const { min, max } = jitterBounds(timing);
    this.#jitter = { min: Math.round(min * SECOND), max: Math.round(max * SECOND) };
    this.lead = this.#direction === 'previous' ? MAX_MOVE : 0;
    this.lag = (this.#direction === 'next' ? MAX_MOVE : 0) + this.#jitter.max;
  }

  /** The tick's time, or that to which it is moved. Nothing if it is excluded, or has fired. */
  placeOf(at: number): number | undefined {
    if (this.rule.fired.has(at)) return undefined;
    if (!this.exclusions) return at;
    // Exclusions go by local time, which for a kept tick is that of the one that it replaces.
    const regular = this.rule.kept.find((tick) => tick.at === at)?.instead ?? at;
    if (this.exclusions.at(regular).open) return at;
    if (!this.#direction) return undefined;
    if (!this.#moves.has(at)) {
      const place = this.exclusions.move(regular, this.#direction);
      this.#moves.set(at, place && place + at - regular);
    }
    const moved = this.#moves.get(at);
    return moved !== undefined &&
      (moved > at || moved > Math.max(this.notBefore, this.rule.startAt - 1))
      ? moved
      : undefined;
  }

  /** When the tick's run is due, jitter included. Nothing if it is excluded. */
  dueAt(at: number): number | undefined {
    const place = this.placeOf(at);
    const { min, max } = this.#jitter;
    if (place === undefined || max === 0) return place;
    const hash = createHash('sha256').update(`${at} ${this.origin.name}`).digest().readUInt32BE();
    return place + min + Math.floor((hash / 2 ** 32) * (max - min));
  }

  next(after: number, until = Infinity): Tick | undefined {
    const tick = this.#nextRegular(after, until);
    const kept = this.rule.kept.find(({ at }) => at > after && this.placeOf(at) !== undefined);
    return kept && kept.at <= (tick?.at ?? Infinity) ? kept : tick;
  }

  #nextRegular(after: number, until: number): Tick | undefined {
    let tick = this.rule.nextRegular(after);
    for (
      let closures = 0;
      tick && this.exclusions && this.placeOf(tick.at) === undefined;
      closures++
    ) {
      const reopens = this.exclusions.at(tick.at).until;
      // A tick may be moved out of the last days of a closed stretch, or out of its first.
      const skipTo =
        this.#direction === 'next' ? reopens - MAX_MOVE : this.#skippable(tick.at, reopens);
      if (skipTo === Infinity || Math.max(skipTo, tick.at) > until) return undefined;
      if (until === Infinity && this.#searchedEnough(closures, tick.at - after)) return undefined;
      tick = this.rule.nextRegular(Math.max(tick.at, skipTo - 1));
    }
    return tick;
  }

  /** Ends an open-ended search in which every tick has been excluded. Looking for moves is slow. */
  #searchedEnough(closures: number, span: number): boolean {
    return closures >= (this.#direction ? 100 : 500) || (closures >= 30 && span > 2 * 365 * DAY);
  }

  /** With `previous`, ticks near the start of a closed stretch are moved, so none may be jumped. */
  #skippable(at: number, reopens: number): number {
    return this.#direction === 'previous' && (this.exclusions?.at(at - MAX_MOVE).until ?? 0) < at
      ? at
      : reopens;
  }
}
