import { RRuleTemporal } from 'rrule-temporal';
import { DAY, messageOf, quote, toIso } from '#core';
import { type Property, refusal } from './components.js';
import { type IcsTime, parseTime } from './times.js';

// A fixed year, so that reading one file always gives the same calendar.
export const LAST_YEAR = 2099;
export const LAST_WALL = Date.UTC(LAST_YEAR + 1, 0) - 1;

// Enough for a daily rule to look at every day of two centuries.
const MAX_STEPS = 100_000;

const between =
  (least: number, most: number) =>
  (item: string): boolean =>
    /^\d{1,9}$/.test(item) && Number(item) >= least && Number(item) <= most;

const signed =
  (most: number) =>
  (item: string): boolean =>
    between(1, most)(item.replace(/^[+-]/, ''));

// The library passes over an unknown part or a number out of range, and so yields other dates.
const PARTS = new Map<string, (item: string) => boolean>([
  ['FREQ', (item) => /^(SECOND|MINUTE|HOUR|DAI|WEEK|MONTH|YEAR)LY$/.test(item)],
  ['UNTIL', () => true],
  ['COUNT', between(1, Infinity)],
  ['INTERVAL', between(1, Infinity)],
  ['BYSECOND', between(0, 59)],
  ['BYMINUTE', between(0, 59)],
  ['BYHOUR', between(0, 23)],
  ['BYDAY', (item) => signed(53)(item.slice(0, -2) || '1')],
  ['BYMONTHDAY', signed(31)],
  ['BYYEARDAY', signed(366)],
  ['BYWEEKNO', signed(53)],
  ['BYMONTH', (item) => between(1, 12)(item.replace(/L$/, ''))],
  ['BYSETPOS', signed(366)],
  ['WKST', (item) => /^(SU|MO|TU|WE|TH|FR|SA)$/.test(item)],
  ['RSCALE', (item) => /^(GREGORIAN|CHINESE|HEBREW|INDIAN)$/.test(item)],
  ['SKIP', (item) => /^(OMIT|BACKWARD|FORWARD)$/.test(item)],
]);

/** A recurrence rule. It runs on the wall clock, so a clock change neither moves nor drops a day. */
export class Recurrence {
  readonly count: number;
  readonly until: IcsTime | undefined;
  readonly #parts = new Map<string, string>();

  constructor(readonly property: Property) {
    for (const part of property.value.toUpperCase().replace(/\s/g, '').split(';')) {
      if (part === '' || part.startsWith('X-')) continue;
      const [, name = '', value = ''] = /^(\w+)=(.+)/.exec(part) ?? [];
      const fits = PARTS.get(name);
      const items = name.startsWith('BY') ? [...new Set(value.split(','))] : [value];
      if (!fits || !items.every(fits) || this.#parts.has(name))
        throw refusal(property, `${property.name}: ${quote(part)} is not valid here`);
      this.#parts.set(name, items.join());
    }
    const until = this.#take('UNTIL');
    this.until =
      until === undefined ? undefined : parseTime({ ...property, parameters: {} }, until);
    this.count = Number(this.#take('COUNT') ?? Infinity);
  }

  /** Up to `most` wall times, in order. `wallOf` puts the rule's end on the clock of its start. */
  expand(start: IcsTime, wallOf: (time: IcsTime) => number, most: number): number[] {
    const { until, property } = this;
    const end = until ? wallOf(until) + (until.isDate ? DAY - 1 : 0) : Infinity;
    const last = Math.min(end, LAST_WALL);
    if (last < start.wall) return [];
    // RFC 5545 has times of day ignored in the rule of a date.
    const parts = [...this.#parts]
      .filter(([name]) => !(start.isDate && /^BY(HOUR|MINUTE|SECOND)$/.test(name)))
      .map((part) => part.join('='));
    try {
      return new RRuleTemporal({
        rruleString: `DTSTART:${stamp(start.wall)}\nRRULE:${parts.join(';')};UNTIL=${stamp(last)}`,
        strict: true,
        maxIterations: MAX_STEPS,
      })
        .with({ strict: false, count: Math.min(this.count, most) })
        .all()
        .map(({ epochMilliseconds }) => epochMilliseconds);
    } catch (error) {
      const message = messageOf(error);
      throw message.startsWith('Maximum')
        ? this.neverMatches()
        : refusal(property, `${property.name}: ${message}`);
    }
  }

  neverMatches(): Error {
    return refusal(
      this.property,
      `this recurrence rule (${this.property.name}) never seems to match`,
    );
  }

  #take(name: string): string | undefined {
    const value = this.#parts.get(name);
    this.#parts.delete(name);
    return value;
  }
}

function stamp(wall: number): string {
  return toIso(wall).replace(/[-:]|\.\d+/g, '');
}
