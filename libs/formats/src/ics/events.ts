import { DAY, groupBy, type InputError, type Problem, quote } from '#core';
import { type Component, type Property, refusal } from './components.js';
import { LAST_WALL, Recurrence } from './recurrence.js';
import { type IcsTime, midnightOf, parseLength, parseTime, valuesOf } from './times.js';
import type { Zones } from './zones.js';

const MAX_OCCURRENCES = 20_000;

// Enough for every day of a century.
const MAX_EXCLUSIONS = 40_000;

/** In wall time, on the clock of its event's DTSTART. */
export interface Occurrence {
  start: number;
  length: number;
}

interface Event extends Occurrence {
  component: Component;
  /** Its DTSTART. */
  first: IcsTime;
  /** Its RECURRENCE-ID, if it stands in for an occurrence of another event. */
  replaces: Property | undefined;
  cancelled: boolean;
}

/** The occurrence that an EXDATE or RECURRENCE-ID names. */
interface Target {
  property: Property;
  wall: number;
  wholeDay: boolean;
  /** Set if `wall` rests on a guess at a zone. */
  doubt: InputError | undefined;
}

/** Works out when the events of one file take place. */
export class Events {
  readonly notices: Problem[] = [];
  readonly #zones: Zones;
  #left = MAX_OCCURRENCES;

  constructor(
    private readonly components: Component[],
    zones: Zones,
  ) {
    this.#zones = zones;
  }

  occurrences(): Occurrence[] {
    const components = this.components.filter(({ name }) => name === 'VEVENT');
    if (components.length === 0) throw refusal({}, 'it has no events');
    const byUid = groupBy(components, (one) => one.first('UID')?.value || one);
    return [...byUid.values()].flatMap((series) => {
      const events = this.#latest(series).map((component) => this.#read(component));
      const replacements = events.filter(({ replaces }) => replaces);
      return events.flatMap((event) =>
        event.cancelled ? [] : this.#occurrencesOf(event, event.replaces ? [] : replacements),
      );
    });
  }

  /** Of several revisions of one event, only that with the highest SEQUENCE counts. */
  #latest(series: Component[]): Component[] {
    const sequenceOf = (one: Component): number => Number(one.first('SEQUENCE')?.value) || 0;
    const revisions = groupBy(series, (one) => one.first('RECURRENCE-ID')?.value);
    return [...revisions.values()].flatMap((all) => {
      const highest = all.reduce((most, one) => Math.max(most, sequenceOf(one)), -Infinity);
      for (const old of all.filter((one) => sequenceOf(one) < highest))
        this.#note(old, 'this event is left out, as one with its UID has a higher SEQUENCE');
      return all.filter((one) => sequenceOf(one) === highest);
    });
  }

  #read(component: Component): Event {
    const replaces = component.first('RECURRENCE-ID');
    const start = component.first('DTSTART') ?? replaces;
    if (!start)
      throw refusal(
        component,
        `the event ${quote(component.first('SUMMARY')?.value ?? '')} has no DTSTART`,
      );
    const first = parseTime(start);
    const [end, duration] = [component.first('DTEND'), component.first('DURATION')];
    let length = 0;
    if (end) length = this.#zones.wallOf(parseTime(end), first, end) - first.wall;
    else if (duration) length = parseLength(duration);
    if (end && length < 0) this.#note(end, 'this is before DTSTART, so only that day counts');
    const cancelled = /^CANCELL?ED$/i.test(component.first('STATUS')?.value ?? '');
    return { component, first, start: first.wall, length, replaces, cancelled };
  }

  #occurrencesOf(event: Event, replacements: Event[]): Occurrence[] {
    const all = this.#recurrenceSet(event);
    const changes = replacements
      .flatMap((by) => (by.replaces ? { by, ...this.#target(event, by.replaces) } : []))
      .sort((a, b) => a.wall - b.wall);
    const isReplaced = this.#matcher(changes, all);
    const lasting = changes.filter(({ property }) =>
      /^THISANDFUTURE$/i.test(property.parameters.range ?? ''),
    );
    return all.flatMap((occurrence) => {
      if (isReplaced(occurrence)) return [];
      const change = lasting.findLast(({ wall }) => wall < occurrence.start);
      if (!change) return occurrence;
      const { by, wall, property } = change;
      const shift = this.#zones.wallOf(by.first, event.first, property) - wall;
      return by.cancelled ? [] : { start: occurrence.start + shift, length: by.length };
    });
  }

  /** DTSTART, the rules' times and the RDATEs, less what is excluded, DTSTART too. */
  #recurrenceSet(event: Event): Occurrence[] {
    const { component, start, length } = event;
    const rules = (name: string): Recurrence[] =>
      component.all(name).flatMap((rule) => (rule.value ? new Recurrence(rule) : []));
    this.#spend(1, component);
    const all = [start, ...rules('RRULE').flatMap((rule) => this.#repeats(event, rule))].map(
      (wall) => ({ start: wall, length }),
    );
    for (const value of valuesOf(component.all('RDATE'))) all.push(this.#extra(event, ...value));

    const dates = Array.from(valuesOf(component.all('EXDATE')), (value) =>
      this.#target(event, ...value),
    );
    const isExcluded = this.#matcher(dates, all);
    const last = all.reduce((latest, one) => Math.max(latest, one.start), start);
    const ruledOut = new Set(
      rules('EXRULE').flatMap((rule) => {
        const walls = this.#expand(event, rule, MAX_EXCLUSIONS + 1, last);
        if (walls.length > MAX_EXCLUSIONS)
          throw refusal(rule.property, `an EXRULE leaves out at most ${MAX_EXCLUSIONS} times`);
        return walls;
      }),
    );
    return all.filter((one) => !isExcluded(one) && !ruledOut.has(one.start));
  }

  /** A rule's times after DTSTART, which is always the first of its COUNT. */
  #repeats(event: Event, rule: Recurrence): number[] {
    if (rule.count === 0) {
      this.#note(rule.property, 'with COUNT=0 this rule adds nothing to DTSTART');
      return [];
    }
    // Beside DTSTART, one more than is left shows that there are too many.
    const walls = this.#expand(event, rule, this.#left + 2);
    if (walls.length === 0 && !rule.until && event.start <= LAST_WALL) throw rule.neverMatches();
    if (walls[0] !== event.start && event.start <= LAST_WALL)
      this.#note(
        rule.property,
        'DTSTART does not fit this rule, but counts as its first occurrence',
      );
    const repeats = walls.filter((wall) => wall > event.start).slice(0, rule.count - 1);
    this.#spend(repeats.length, rule.property);
    return repeats;
  }

  #expand({ first }: Event, rule: Recurrence, most: number, through?: number): number[] {
    const wallOf = (time: IcsTime): number => this.#zones.wallOf(time, first, rule.property);
    return rule.expand(first, wallOf, most, through);
  }

  /** An RDATE. A date takes the event's time of day, and a period has its own length. */
  #extra(event: Event, property: Property, value: string): Occurrence {
    this.#spend(1, property);
    const [from = '', to] = value.split('/');
    if (to === undefined)
      return { start: this.#target(event, property, from).wall, length: event.length };
    const wallOf = (text: string): number =>
      this.#zones.wallOf(parseTime(property, text), event.first, property);
    const start = wallOf(from);
    return { start, length: /^\d/.test(to) ? wallOf(to) - start : parseLength(property, to) };
  }

  /** The start that a value names. If it or the event has no time of day, only the day counts. */
  #target({ first }: Event, property: Property, value = property.value): Target {
    const time = parseTime(property, value);
    const wall = this.#zones.wallOf(time, first, property);
    const wholeDay = time.isDate || first.isDate;
    return {
      property,
      wholeDay,
      doubt: this.#zones.doubtAbout(time, first, property),
      wall: wholeDay ? midnightOf(wall) + (first.wall - midnightOf(first.wall)) : wall,
    };
  }

  /** Tells the occurrences that are named. A time that only just misses one is most likely a slip. */
  #matcher(targets: Target[], all: Occurrence[]): (occurrence: Occurrence) => boolean {
    const starts = new Set(all.map(({ start }) => start));
    const busyDays = new Set(all.map(({ start }) => midnightOf(start)));
    const [days, times] = [new Set<number>(), new Set<number>()];
    for (const { wall, wholeDay, property, doubt } of targets) {
      // It may name an occurrence in a zone between the extremes that are tried.
      if (doubt && [-2, -1, 0, 1, 2].some((n) => busyDays.has(midnightOf(wall) + n * DAY)))
        throw doubt;
      if (wholeDay) days.add(midnightOf(wall));
      else if (starts.has(wall)) times.add(wall);
      else if (busyDays.has(midnightOf(wall)))
        this.#note(
          property,
          `this ${property.name} has no effect, as the event starts at another time that day`,
        );
    }
    return ({ start }) => times.has(start) || days.has(midnightOf(start));
  }

  #spend(count: number, place: { line: number }): void {
    this.#left -= count;
    if (this.#left < 0) throw refusal(place, `it has more than ${MAX_OCCURRENCES} occurrences`);
  }

  #note({ line }: { line: number }, message: string): void {
    const last = this.notices.at(-1);
    if (last?.line !== line || last.message !== message)
      this.notices.push({ line, path: [], message });
  }
}
