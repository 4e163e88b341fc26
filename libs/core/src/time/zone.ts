import { LRUCache } from 'lru-cache';
import { IANAZone } from 'luxon';
import { invalid, quote } from '../errors.js';
import { suggest } from '../spelling.js';
import { DAY, floorToSecond, MINUTE, SECOND } from './duration.js';

/** A change of UTC offset. `at` is the first instant under the new one. */
export interface ClockChange {
  at: number;
  before: number;
  after: number;
}

interface Day {
  offset: number;
  change?: ClockChange;
}

/**
 * A zone's offsets, in milliseconds. Asking the runtime is slow, so answers are kept by UTC day,
 * which assumes that a zone changes its clocks at most once a day.
 */
export class Zone {
  readonly #days = new LRUCache<number, Day>({ max: 2048 });

  constructor(
    readonly name: string,
    private readonly lookUp: (instant: number) => number,
  ) {}

  offsetAt(instant: number): number {
    const { offset, change } = this.#day(Math.floor(instant / DAY));
    return change && instant >= change.at ? change.after : offset;
  }

  /** The first change after `after`, up to and including `until`. */
  changeBetween(after: number, until: number): ClockChange | undefined {
    for (let day = Math.floor(after / DAY); day * DAY < until; day++) {
      const { change } = this.#day(day);
      if (change && change.at > after && change.at <= until) return change;
    }
    return undefined;
  }

  #day(index: number): Day {
    let day = this.#days.get(index);
    if (!day) {
      day = this.#lookUpDay(index);
      this.#days.set(index, day);
    }
    return day;
  }

  #lookUpDay(index: number): Day {
    let [low, high] = [index * DAY, (index + 1) * DAY];
    const yesterday = this.#days.peek(index - 1);
    const before = yesterday?.change?.after ?? yesterday?.offset ?? this.lookUp(low);
    const after = this.#days.peek(index + 1)?.offset ?? this.lookUp(high);
    if (before === after) return { offset: before };
    while (high - low > SECOND) {
      const middle = floorToSecond((low + high) / 2);
      if (this.lookUp(middle) === before) low = middle;
      else high = middle;
    }
    return { offset: before, change: { at: high, before, after } };
  }
}

const UTC = new Zone('UTC', () => 0);
const zones = new LRUCache<string, Zone>({ max: 1000 });

// The runtime also takes offsets, and abbreviations that are not IANA's: its BST is Bangladesh.
const NOT_IANA = /^(?:[+\-−]|(?!GMT|UCT|[CEMW]ET|[EMH]ST|PRC|RO[CK])[a-z]{3}$)/i;

/** Finds a zone by its IANA name, in any letter case. There is no fallback. */
export function loadZone(name: string): Zone {
  if (name.toUpperCase() === 'UTC') return UTC;
  let zone = zones.get(name);
  if (!zone) {
    if (NOT_IANA.test(name) || !IANAZone.isValidZone(name)) {
      const known = ['UTC', ...Intl.supportedValuesOf('timeZone')];
      const fix = suggest(name, known, 'use an IANA name, such as "Europe/London"');
      throw invalid(`unknown time zone ${quote(name)}; ${fix}`);
    }
    const rules = IANAZone.create(name);
    zone = new Zone(name, (instant) => Math.round(rules.offset(instant) * MINUTE));
    zones.set(name, zone);
  }
  return zone;
}
