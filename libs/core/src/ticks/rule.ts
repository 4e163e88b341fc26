import type { DayMatch } from '../cron/days.js';
import { parseExpression } from '../cron/expression.js';
import { type FieldPath, invalid, quote, within } from '../errors.js';
import { floorToSecond, parseInterval, SECOND } from '../time/duration.js';
import { END_OF_TIME, parseEnd, parseInstant } from '../time/instant.js';
import { type DstPolicy, instantOfWall } from '../time/wall-clock.js';
import { loadZone, type Zone } from '../time/zone.js';
import { type Span, Spans, type WindowRule } from '../windows/spans.js';
import { cronSource } from './cron-source.js';
import type { Tick, TickCount, TickSource } from './tick.js';

/** The fields of a schedule that decide its ticks. */
export interface When {
  /** The cron expression, or a list of them. */
  cron?: string | string[];
  /** An interval of whole seconds, such as `90s` or `1h30m`, counted from the schedule's creation. */
  every?: string;
  /** An instant from which `every` is counted instead, both forwards and backwards. */
  anchorAt?: string;
  /** The instant at which it is due, or a list of them. */
  at?: string | string[];
  /** @hidden Set in the schedule that a window's `onOpen` or `onClose` becomes. */
  edge?: { window: string; side: keyof Span; rule: WindowRule };
  /** An IANA zone, such as `Europe/Paris`. `UTC` by default. */
  timeZone?: string;
  /** What happens to a time that a clock change skips or repeats. `once` by default. */
  dst?: DstPolicy;
  /** Whether either or both of a cron expression's day fields must match. `any` by default. */
  dayMatch?: DayMatch;
  /** There are no ticks before this. */
  startAt?: string;
  /** There are no ticks after this. A date alone includes that whole day. */
  endAt?: string;
  /** A second lower bound, from `apply --start-at`, which later applies keep. An ISO string. */
  cutoverAt?: string;
}

/** A definition's rule alone. */
export function whenOf({
  cron,
  every,
  anchorAt,
  at,
  edge,
  timeZone,
  dst,
  dayMatch,
  startAt,
  endAt,
  cutoverAt,
}: When): When {
  return { cron, every, anchorAt, at, edge, timeZone, dst, dayMatch, startAt, endAt, cutoverAt };
}

/** For each interval in milliseconds, the instant from which it is counted. */
export type Anchors = Record<number, number>;

/** A tick that has another instant than its rule gives it, which is `instead`. */
export interface KeptTick extends Tick {
  instead: number;
}

/** What a change of zone means for the new rule's first ticks, so that each local time fires once. */
export interface Handover {
  /** The ticks whose local time has fired in the old zone. */
  fired: number[];
  /** In order. Those that keep their instant in the old zone, as it is too late for the new one. */
  kept: KeptTick[];
}

export interface RuleOrigin {
  /** Fixes what `H` stands for, and the jitter. */
  name: string;
  /** When the schedule was created, or where an interval with no anchor yet starts counting. */
  since: number;
  anchors?: Anchors;
  handover?: Handover;
}

const NO_TICKS = new Set<number>();

/** The ticks of one schedule. The constructor throws if the rule cannot be read on this host. */
export class Rule implements TickSource {
  readonly anchors: Anchors = {};
  /** The zones in which ticks carry a local time. */
  readonly zones = new Set<Zone>();
  /** The zone in which dates are read and ticks are shown. */
  readonly zone: Zone;
  readonly startAt: number;
  readonly endAt: number;
  readonly kept: KeptTick[] = [];
  readonly fired: ReadonlySet<number> = NO_TICKS;
  readonly #replaced: ReadonlySet<number> = NO_TICKS;
  readonly #sources: TickSource[] = [];
  readonly #givenAnchor: number | undefined;

  constructor(
    private readonly when: When,
    private readonly origin: RuleOrigin,
  ) {
    const { cron, every, at, edge, timeZone = edge?.rule.timeZone ?? 'UTC' } = when;
    const zone = within(['timeZone'], () => loadZone(timeZone));
    [this.#givenAnchor] = eachItem(['anchorAt'], when.anchorAt, (text) =>
      ceilToSecond(parseInstant(text, zone).at),
    );
    [this.zone = zone] = eachItem(['cron'], cron, (text) => this.#addExpression(text, zone));
    eachItem(['every'], every, (text) => this.#addInterval(parseInterval(text)));
    if (at !== undefined) this.#addInstants(at, zone);
    if (edge) this.#addEdge(edge);

    [this.startAt = 0] = eachItem(
      ['startAt'],
      when.startAt,
      (text) => parseInstant(text, this.zone).at,
    );
    [this.endAt = END_OF_TIME] = eachItem(['endAt'], when.endAt, (text) =>
      parseEnd(text, this.zone),
    );
    if (this.endAt < this.startAt) throw invalid('this is before "startAt"', ['endAt']);
    if (when.cutoverAt) this.startAt = Math.max(this.startAt, Date.parse(when.cutoverAt));

    if (origin.handover) {
      // A process of the first release changes a rule and leaves the handover.
      const isOwn = (at: number): boolean => this.#nextOfSources(at - 1)?.at === at;
      this.kept = origin.handover.kept.filter(({ instead }) => isOwn(instead));
      this.fired = new Set(origin.handover.fired);
      this.#replaced = new Set(this.kept.map(({ instead }) => instead));
    }
  }

  /** The first tick strictly after `after`. */
  next(after: number): Tick | undefined {
    let tick = this.#nextOfSources(after);
    while (tick && this.#replaced.has(tick.at) && !this.fired.has(tick.at))
      tick = this.#nextOfSources(tick.at);
    const kept = this.kept.find(({ at }) => at > after);
    return kept && kept.at <= (tick?.at ?? Infinity) ? kept : tick;
  }

  /** Like `next`, but it passes over the ticks of the handover. */
  nextRegular(after: number): Tick | undefined {
    let tick = this.#nextOfSources(after);
    while (tick && (this.#replaced.has(tick.at) || this.fired.has(tick.at)))
      tick = this.#nextOfSources(tick.at);
    return tick;
  }

  /** The ticks that the rule itself has for a local time: one for each zone in which it has any. */
  ticksAtWall(wall: number): Required<Tick>[] {
    return [...this.zones].flatMap((zone) => {
      const at = instantOfWall(zone, wall);
      const found = this.#sources.some((source) => {
        const tick = source.next(at - 1);
        return tick?.at === at && tick.local?.zone === zone.name && tick.local.wall === wall;
      });
      return found && at >= this.startAt && at <= this.endAt
        ? { at, local: { zone: zone.name, wall } }
        : [];
    });
  }

  /** Sources that land on one instant are one tick. */
  #nextOfSources(after: number): Tick | undefined {
    let first: Tick | undefined;
    for (const source of this.#sources) {
      const tick = source.next(Math.max(after, this.startAt - 1));
      if (!tick || tick.at > this.endAt) continue;
      if (!first || tick.at < first.at || (tick.at === first.at && !tick.local)) first = tick;
    }
    return first;
  }

  get interval(): number | undefined {
    return this.#sources.length === 1 ? this.#sources[0]?.interval : undefined;
  }

  restOfHour(at: number, until: number): TickCount | undefined {
    const only = this.#sources.length === 1 ? this.#sources[0] : undefined;
    const rest = only?.restOfHour?.(at, Math.min(until, this.endAt));
    const handedOver = this.kept.flatMap((tick) => [tick.at, tick.instead]);
    return rest && !handedOver.some((one) => one >= at && one <= rest.through) ? rest : undefined;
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
    } else {
      if (expression.fixedTime && dst === 'once') this.zones.add(zone);
      this.#sources.push(cronSource(expression, zone, dst));
    }
    return zone;
  }

  #addEdge({ rule, side }: NonNullable<When['edge']>): void {
    const spans = new Spans(rule);
    if (rule.dst !== 'wall-clock') this.zones.add(spans.zone);
    this.#sources.push(spans.edges(side));
  }

  /** The count runs backwards from its anchor too, for a backfill. */
  #addInterval(interval: number): void {
    const anchor =
      this.#givenAnchor ?? this.origin.anchors?.[interval] ?? floorToSecond(this.origin.since);
    this.anchors[interval] = anchor;
    const next = (after: number): Tick => ({
      at: anchor + (Math.floor((after - anchor) / interval) + 1) * interval,
    });
    this.#sources.push({ interval, next });
  }

  #addInstants(instants: string | string[], zone: Zone): void {
    const ticks = eachItem(['at'], instants, (text): Tick => {
      const { at, wall } = parseInstant(text, zone);
      if (wall !== undefined) this.zones.add(zone);
      return {
        at: ceilToSecond(at),
        local: wall === undefined ? undefined : { zone: zone.name, wall },
      };
    }).sort((a, b) => a.at - b.at);
    this.#sources.push({ next: (after) => ticks.find((tick) => tick.at > after) });
  }
}

/** Ticks are whole seconds, and nothing starts early. */
export function ceilToSecond(instant: number): number {
  return Math.ceil(instant / SECOND) * SECOND;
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
