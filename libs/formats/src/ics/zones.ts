import { collect, DAY, loadZone, MINUTE, quote, Zone } from '#core';
import { type Component, type Property, refusal } from './components.js';
import { Recurrence } from './recurrence.js';
import { type IcsTime, parseTime, valuesOf } from './times.js';

// Outlook's yearly rules begin in 1601.
const MAX_CHANGES = 1000;

/** The zones that a file's times name: IANA's, or else its own VTIMEZONEs. */
export class Zones {
  readonly #definitions: Map<string | undefined, Component>;
  readonly #loaded = new Map<string, Zone>();

  constructor(components: Component[]) {
    this.#definitions = new Map(
      components
        .filter(({ name }) => name === 'VTIMEZONE')
        .map((zone) => [zone.first('TZID')?.value.replace(/\\(.)/g, '$1'), zone]),
    );
  }

  /** What the clock of `reference` shows at `time`. If either has no zone, the time as written. */
  wallOf(time: IcsTime, reference: IcsTime, place: Property): number {
    if (!time.zone || !reference.zone || time.zone === reference.zone) return time.wall;
    const from = this.#load(time.zone, place);
    const instant = time.wall - from.offsetAt(time.wall - from.offsetAt(time.wall - DAY));
    return instant + this.#load(reference.zone, place).offsetAt(instant);
  }

  #load(name: string, place: Property): Zone {
    const definition = this.#definitions.get(name);
    const zone =
      this.#loaded.get(name) ??
      collect([], [], () => loadZone(name)) ??
      (definition && zoneOf(name, definition));
    if (!zone)
      throw refusal(place, `the zone ${quote(name)} is not an IANA name, and has no VTIMEZONE`);
    this.#loaded.set(name, zone);
    return zone;
  }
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
  const [, sign, hours, minutes] = /^([+-])(\d\d):?(\d\d)/.exec(property.value) ?? [];
  if (sign === undefined)
    throw refusal(property, `expected an offset such as +0100, got ${quote(property.value)}`);
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}
