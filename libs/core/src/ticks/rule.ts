import type { DayMatch } from '../cron/days.js';
import { parseExpression } from '../cron/expression.js';
import { firstMatch } from '../cron/pattern.js';
import { type FieldPath, invalid, quote, within } from '../errors.js';
import { floorToSecond, parseInterval, SECOND } from '../time/duration.js';
import { END_OF_TIME, parseInstant } from '../time/instant.js';
import { type DstPolicy, nextWallTime } from '../time/wall-clock.js';
import { loadZone, type Zone } from '../time/zone.js';

/** The fields of a schedule that decide its ticks. */
export interface When {
  cron?: string | string[];
  every?: string;
  at?: string | string[];
  timeZone?: string;
  dst?: DstPolicy;
  dayMatch?: DayMatch;
}

export interface Tick {
  at: number;
  /** Set when the tick stands for a local time that is meant to fire once. */
  local?: { zone: string; wall: number };
}

/** For each interval in milliseconds, the instant from which it is counted. */
export type Anchors = Record<number, number>;

export interface RuleOrigin {
  /** Fixes what `H` stands for. */
  name: string;
  /** Where an interval with no anchor yet starts counting. */
  since: number;
  anchors?: Anchors;
}

type Source = (after: number) => Tick | undefined;

/** The ticks of one schedule. The constructor throws if the rule cannot be read on this host. */
export class Rule {
  readonly anchors: Anchors = {};
  /** The zones in which ticks carry a local time. */
  readonly zones = new Set<Zone>();
  /** The zone in which to show the ticks. */
  readonly timeZone: string;
  readonly #sources: Source[] = [];

  constructor(
    private readonly when: When,
    private readonly origin: RuleOrigin,
  ) {
    const zone = within(['timeZone'], () => loadZone(when.timeZone ?? 'UTC'));
    const shown = eachItem(['cron'], when.cron, (text) => this.#addExpression(text, zone));
    eachItem(['every'], when.every, (text) => {
      this.#addInterval(parseInterval(text));
    });
    if (when.at !== undefined) this.#addInstants(when.at, zone);
    this.timeZone = (shown[0] ?? zone).name;
  }

  /** The first tick strictly after `after`. Sources that land on one instant are one tick. */
  next(after: number): Tick | undefined {
    let first: Tick | undefined;
    for (const source of this.#sources) {
      const tick = source(after);
      if (!tick || tick.at > END_OF_TIME) continue;
      if (!first || tick.at < first.at || (tick.at === first.at && !tick.local)) first = tick;
    }
    return first;
  }

  /** The distance between any two neighbouring ticks, if the rule is one plain interval. */
  get interval(): number | undefined {
    const [interval] = Object.keys(this.anchors);
    return interval !== undefined && this.#sources.length === 1 ? Number(interval) : undefined;
  }

  #addExpression(text: string, scheduleZone: Zone): Zone {
    const { dayMatch = 'any', dst = 'once', timeZone } = this.when;
    const expression = parseExpression(text, dayMatch, this.origin.name);
    const zone = expression.timeZone === undefined ? scheduleZone : loadZone(expression.timeZone);
    if (timeZone !== undefined && zone.name.toLowerCase() !== timeZone.toLowerCase()) {
      throw invalid(
        `the expression names the zone ${quote(zone.name)} but the time zone is set to ` +
          `${quote(timeZone)}; keep one of them`,
      );
    }
    if ('interval' in expression) {
      this.#addInterval(expression.interval);
      return zone;
    }
    const policy = expression.fixedTime ? dst : 'wall-clock';
    if (policy === 'once') this.zones.add(zone);
    const wanted = (earliest: number): number | undefined =>
      firstMatch(expression.pattern, earliest);
    this.#sources.push(
      remembering((after) => {
        const found = expression.matchesEver
          ? nextWallTime(zone, wanted, policy, after)
          : undefined;
        return found && localTick(found.at, zone, policy === 'once' ? found.wall : undefined);
      }),
    );
    return zone;
  }

  #addInterval(interval: number): void {
    const anchor = this.origin.anchors?.[interval] ?? floorToSecond(this.origin.since);
    this.anchors[interval] = anchor;
    this.#sources.push((after) => ({
      at: anchor + Math.max(1, Math.floor((after - anchor) / interval) + 1) * interval,
    }));
  }

  #addInstants(instants: string | string[], zone: Zone): void {
    const ticks = eachItem(['at'], instants, (text) => {
      const { at, wall } = parseInstant(text, zone);
      if (wall !== undefined) this.zones.add(zone);
      // Ticks are whole seconds, and nothing starts early.
      return localTick(Math.ceil(at / SECOND) * SECOND, zone, wall);
    }).sort((a, b) => a.at - b.at);
    this.#sources.push((after) => ticks.find((tick) => tick.at > after));
  }
}

/** An answer holds until its tick, so walking a list of expressions asks each only when it fires. */
function remembering(source: Source): Source {
  let known: { after: number; tick: Tick | undefined } | undefined;
  return (after) => {
    if (!known || after < known.after || after >= (known.tick?.at ?? Infinity)) {
      known = { after, tick: source(after) };
    }
    return known.tick;
  };
}

function localTick(at: number, zone: Zone, wall: number | undefined): Tick {
  return wall === undefined ? { at } : { at, local: { zone: zone.name, wall } };
}

function eachItem<T>(
  path: FieldPath,
  value: string | string[] | undefined,
  read: (text: string) => T,
): T[] {
  if (value === undefined) return [];
  if (typeof value === 'string') return [within(path, () => read(value))];
  return value.map((text, index) => within([...path, index], () => read(text)));
}
