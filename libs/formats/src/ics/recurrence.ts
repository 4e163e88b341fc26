import { RRuleTemporal } from 'rrule-temporal';
import { DAY, messageOf, quote, toIso } from '#core';
import { type Property, refusal } from './components.js';
import { type IcsTime, parseTime } from './times.js';

// A fixed year, so that reading one file always gives the same calendar.
const LAST_YEAR = 2099;
export const LAST_WALL = Date.UTC(LAST_YEAR + 1, 0) - 1;

// Enough for a daily rule to look at every day of two centuries.
const MAX_STEPS = 100_000;

type ItemTest = Pick<RegExp, 'test'>;

const upTo = (most: number): ItemTest => ({ test: (item) => /^\d+$/.test(item) && +item <= most });

/** From 1 to `most`, or counted back from the end. */
const signed = (most: number): ItemTest => ({
  test: (item) => /^[+-]?0*[1-9]\d*$/.test(item) && Math.abs(+item) <= most,
});

// The library passes over an unknown part or a number out of range, and so yields other dates.
const PARTS = new Map<string, ItemTest>([
  ['FREQ', /^(SECOND|MINUTE|HOUR|DAI|WEEK|MONTH|YEAR)LY$/],
  ['UNTIL', /^\d/],
  ['COUNT', /^\d{1,9}$/],
  ['INTERVAL', /^0*[1-9]\d{0,8}$/],
  ['BYSECOND', upTo(59)],
  ['BYMINUTE', upTo(59)],
  ['BYHOUR', upTo(23)],
  ['BYDAY', /^([+-]?(0?[1-9]|[1-4]\d|5[0-3]))?(SU|MO|TU|WE|TH|FR|SA)$/],
  ['BYMONTHDAY', signed(31)],
  ['BYYEARDAY', signed(366)],
  ['BYWEEKNO', signed(53)],
  ['BYMONTH', /^(0?[1-9]|1[0-2])L?$/],
  ['BYSETPOS', signed(366)],
  ['WKST', /^(SU|MO|TU|WE|TH|FR|SA)$/],
  ['RSCALE', /^(GREGORIAN|CHINESE|HEBREW|INDIAN)$/],
  ['SKIP', /^(OMIT|BACKWARD|FORWARD)$/],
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
      const allowed = PARTS.get(name);
      const items = name.startsWith('BY') ? [...new Set(value.split(','))] : [value];
      if (!allowed || !items.every((item) => allowed.test(item)) || this.#parts.has(name))
        throw refusal(property, `${property.name}: ${quote(part)} is not valid here`);
      this.#parts.set(name, items.join());
    }
    const until = this.#take('UNTIL');
    this.until =
      until === undefined ? undefined : parseTime({ ...property, parameters: {} }, until);
    this.count = Number(this.#take('COUNT') ?? Infinity);
    const [frequency = '', days] = [this.#parts.get('FREQ'), this.#parts.get('BYDAY')];
    // Programs disagree on what these mean.
    if (this.#parts.has('BYWEEKNO') && (frequency !== 'YEARLY' || /\d/.test(days ?? '')))
      throw refusal(
        property,
        `${property.name}: BYWEEKNO needs FREQ=YEARLY, and a BYDAY without numbers`,
      );
    if (this.#parts.has('BYYEARDAY') && frequency === 'WEEKLY')
      throw refusal(property, `${property.name}: BYYEARDAY does not go with FREQ=WEEKLY`);
    // A week or a day has only one of each weekday, so the number in 1MO says nothing.
    if (days && !/^(MONTH|YEAR)LY$/.test(frequency))
      this.#parts.set('BYDAY', [...new Set(days.replace(/[^A-Z,]/g, '').split(','))].join());
  }

  /** Up to `most` wall times, in order. `wallOf` puts the rule's end on the clock of its start. */
  expand(
    start: IcsTime,
    wallOf: (time: IcsTime) => number,
    most: number,
    through = LAST_WALL,
  ): number[] {
    const { until, property } = this;
    const end = until ? wallOf(until) + (until.isDate ? DAY - 1 : 0) : Infinity;
    const last = Math.min(end, through, LAST_WALL);
    if (last < start.wall || this.count === 0) return [];
    // RFC 5545 has times of day ignored in the rule of a date.
    const parts = [...this.#parts]
      .filter(([name]) => !(start.isDate && /^BY(HOUR|MINUTE|SECOND)$/.test(name)))
      .map((part) => part.join('='));
    try {
      return new RRuleTemporal({
        rruleString: `DTSTART:${stamp(start.wall)}\nRRULE:${parts.join(';')};UNTIL=${stamp(last)}`,
        maxIterations: MAX_STEPS,
      })
        .with({ count: Math.min(this.count, most) })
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
