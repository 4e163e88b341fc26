import { within } from '../errors.js';
import { DAY } from '../time/duration.js';
import { instantOfWall } from '../time/wall-clock.js';
import type { Zone } from '../time/zone.js';
import { compilePeriod, type Period, type PeriodInput, type References } from './periods.js';

export interface Exclusions {
  /** A tick in none of these periods is excluded. */
  only?: PeriodInput[];
  /** A tick in any of these periods is excluded. */
  except?: PeriodInput[];
  /** What becomes of a tick outside `only` or inside `except`. `skip` by default. */
  onExcluded?: 'skip' | 'previous' | 'next';
}

/** How far a tick may be moved. One with no open day that near is skipped. */
export const MAX_MOVE_DAYS = 31;

/** Decides which instants a schedule's `only` and `except` let through. */
export class ExclusionFilter {
  readonly #only: Period[] | undefined;
  readonly #except: Period[];

  constructor(
    { only, except = [] }: Exclusions,
    private readonly zone: Zone,
    references: References | undefined,
  ) {
    const compile = (field: string, list: PeriodInput[]): Period[] =>
      list.map((period, index) =>
        within([field, index], () => compilePeriod(period, zone, references)),
      );
    this.#only = only && compile('only', only);
    this.#except = compile('except', except);
  }

  /** Whether an instant is let through, and an instant up to which that stays so. */
  at(instant: number): { open: boolean; until: number } {
    const only = this.#only?.map((period) => period(instant));
    const except = this.#except.map((period) => period(instant));
    const closures = except.filter(({ inside }) => inside).map(({ until }) => until);
    const earliest = (states: { until: number }[] = []): number =>
      Math.min(...states.map(({ until }) => until));
    if (only && !only.some(({ inside }) => inside)) closures.push(earliest(only));
    return closures.length > 0
      ? { open: false, until: Math.max(...closures) }
      : { open: true, until: Math.min(earliest(only), earliest(except)) };
  }

  /** The same local time on the nearest earlier or later day on which it is let through. */
  move(instant: number, direction: 'previous' | 'next'): number | undefined {
    const wall = instant + this.zone.offsetAt(instant);
    for (let days = 1; days <= MAX_MOVE_DAYS; days++) {
      const moved = instantOfWall(this.zone, wall + (direction === 'next' ? days : -days) * DAY);
      if (this.at(moved).open) return moved;
    }
    return undefined;
  }
}
