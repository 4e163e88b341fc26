import { collect, DAY, HOUR, type InputError, loadZone, MINUTE, quote, Zone } from '#core';
import { type Component, type Property, refusal } from './components.js';
import { Recurrence } from './recurrence.js';
import { type IcsTime, parseTime, valuesOf } from './times.js';

// Outlook's yearly rules begin in 1601.
const MAX_CHANGES = 1000;

const WESTMOST = new Zone('-1200', () => -12 * HOUR);
const EASTMOST = new Zone('+1400', () => 14 * HOUR);

/** Which of the times that an unknown zone allows is taken. */
export type Guess = 'earliest' | 'latest';

/** The zones that a file's times name: IANA's, or else its own VTIMEZONEs. */
export class Zones {
  /** Names the first zone that had to be guessed. */
  unknown: InputError | undefined;
  readonly #definitions: Map<string | undefined, Component>;
  readonly #loaded = new Map<string, Zone | undefined>();

  constructor(
    components: Component[],
    private readonly guess: Guess,
  ) {
    this.#definitions = new Map(
      components
        .filter(({ name }) => name === 'VTIMEZONE')
        .map((zone) => [zone.first('TZID')?.value.replace(/\\(.)/g, '$1'), zone]),
    );
  }

  /** What the clock of `reference` shows at `time`. If either has no zone, the time as written. */
  wallOf(time: IcsTime, reference: IcsTime, place: Property): number {
    if (!time.zone || !reference.zone || time.zone === reference.zone) return time.wall;
    this.unknown ??= this.doubtAbout(time, reference, place);
    const isEarliest = this.guess === 'earliest';
    const from = this.#load(time.zone) ?? (isEarliest ? EASTMOST : WESTMOST);
    const to = this.#load(reference.zone) ?? (isEarliest ? WESTMOST : EASTMOST);
    const instant = time.wall - from.offsetAt(time.wall - from.offsetAt(time.wall - DAY));
    return instant + to.offsetAt(instant);
  }

  /** Names the zone that `wallOf` has to guess for these times, if there is one. */
  doubtAbout(time: IcsTime, reference: IcsTime, place: Property): InputError | undefined {
    if (!time.zone || !reference.zone || time.zone === reference.zone) return undefined;
    const name = [time.zone, reference.zone].find((zone) => !this.#load(zone));
    if (name === undefined) return undefined;
    const cause = `the zone ${quote(name)} is not an IANA name, and has no VTIMEZONE`;
    return refusal(place, `${cause}, but the days depend on it`);
  }

  #load(name: string): Zone | undefined {
    if (!this.#loaded.has(name)) {
      const definition = this.#definitions.get(name);
      const zone = ianaZone(name) ?? (definition && zoneOf(name, definition)) ?? impliedBy(name);
      this.#loaded.set(name, zone);
    }
    return this.#loaded.get(name);
  }
}

function ianaZone(name: string): Zone | undefined {
  return collect([], [], () => loadZone(name));
}

/** An offset, or an IANA name behind a vendor's prefix, as in /mozilla.org/20050126_1/Europe/Berlin. */
function impliedBy(name: string): Zone | undefined {
  const offset = parseOffset(name);
  if (offset !== undefined) return new Zone(name, () => offset);
  const parts = name.split('/');
  return [3, 2, 1].map((count) => ianaZone(parts.slice(-count).join('/'))).find(Boolean);
}

function zoneOf(name: string, { components }: Component): Zone | undefined {
  const changes = components.flatMap(changesOf).sort((a, b) => a.at - b.at);
  const [first] = changes;
  return (
    first &&
    new Zone(name, (instant) => changes.findLast(({ at }) => at <= instant)?.to ?? first.from)
  );
}

/** When a STANDARD or DAYLIGHT part comes into force. Its times are on the clock that it ends. */
function changesOf(part: Component): { at: number; from: number; to: number }[] {
  const required = (name: string): Property => {
    const property = part.first(name);
    if (!property) throw refusal(part, `this part of a VTIMEZONE has no ${name}`);
    return property;
  };
  const start = parseTime(required('DTSTART'));
  const [from, to] = [offsetOf(required('TZOFFSETFROM')), offsetOf(required('TZOFFSETTO'))];
  const wallOf = ({ wall, zone }: IcsTime): number => wall + (zone === 'UTC' ? from : 0);
  return [
    start.wall,
    ...[...valuesOf(part.all('RDATE'))].map((value) => wallOf(parseTime(...value))),
    ...part.all('RRULE').flatMap((rule) => new Recurrence(rule).expand(start, wallOf, MAX_CHANGES)),
  ].map((wall) => ({ at: wall - from, from, to }));
}

function offsetOf(property: Property): number {
  const offset = parseOffset(property.value);
  if (offset === undefined)
    throw refusal(property, `expected an offset such as +0100, got ${quote(property.value)}`);
  return offset;
}

function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = /^([+-])(\d\d)(?::?(\d\d)|$)/.exec(text) ?? [];
  if (sign === undefined) return undefined;
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}
