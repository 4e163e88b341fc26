import { catchUpCount, type Schedule } from '../definitions/schedule.js';
import type { SkipReason } from '../run.js';
import { SECOND } from '../time/duration.js';
import type { KeptTick, Rule } from './rule.js';
import { countTicks, lastSurplusTick, type Stretch, stretchBetween, ticksAfter } from './search.js';
import type { Tick, TickSource } from './tick.js';
import type { Timetable } from './timetable.js';

/** How far ahead ticks are staged: longer than a standby producer needs to take over. */
export const LOOKAHEAD = 5 * SECOND;

// Past this many alternations in one outage, excluded ticks are no longer told from missed ones.
const MAX_STRETCHES = 50;

export interface Pause {
  since: number;
  until?: number;
  note?: string;
}

/** A tick that an operator has skipped or postponed, or that had its outcome ahead of its time. */
export type Exception = { skip: true } | { dueAt: number } | { settled: true };

/** How far a schedule's ticks have been produced, and what has been decided about upcoming ones. */
export interface Position {
  /** Every tick up to this instant is in the ledger. */
  cursor: number;
  /** By zone, the latest wall time that the cursor has reached. */
  wallClocks?: Record<string, number>;
  pause?: Pause;
  exceptions?: Record<number, Exception>;
}

export interface NextWake {
  /** The first tick after the cursor. Absent when there is none. */
  next?: number;
  /** When a producer should look at the schedule again. */
  wakeAt?: number;
}

/** A tick that becomes a run. */
export interface RunStep {
  at: number;
  dueAt?: number;
  /** Catch-up neither counts nor supersedes this run. */
  exemptFromCatchUp?: true;
  /** The run is skipped for this reason when it falls due. */
  pendingSkip?: SkipReason;
}

/** Ticks that get no run. */
interface SkipStep extends Stretch {
  skip: SkipReason;
  /** In place of `count`, for statistics: how many ticks there are at least. */
  counted?: number;
}

export type PlanStep = RunStep | SkipStep;

export interface Plan extends Pick<Position, 'cursor' | 'wallClocks'>, NextWake {
  /** The cursor that this plan continues from. */
  from: number;
  /** Oldest first, covering every tick between `from` and `cursor`. */
  steps: PlanStep[];
  /** Ticks are moved to earlier days, so one that is skipped as excluded may only have been too late. */
  movesBack?: true;
}

/** Decides what becomes of each tick after the cursor, staging runs as far as `horizon`. */
export function planTicks(
  schedule: Schedule,
  timetable: Timetable,
  position: Position,
  now: number,
  horizon: number,
): Plan {
  const planner = new Planner(timetable, position, now);
  const pausedThrough = heldThrough(schedule, position);
  planner.skipThrough(
    Math.min(pausedThrough, now),
    'Suspended',
    (exception) =>
      // A postponed tick may fall due after a pause. If not, it is skipped then.
      'settled' in exception || ('dueAt' in exception && !schedule.suspend),
  );
  if (
    pausedThrough <= Math.max(now, planner.cursor) ||
    (timetable.rule.next(planner.cursor)?.at ?? 0) > pausedThrough
  ) {
    planner.catchUp(schedule);
    planner.stage(horizon);
  }

  const { steps, cursor } = planner;
  const wallClocks =
    cursor > position.cursor ? wallClocksAt(cursor, timetable.rule, position) : position.wallClocks;
  const ahead = nextWake(schedule, timetable, { ...position, cursor, wallClocks });
  const movesBack = timetable.lead > 0 || undefined;
  return { from: position.cursor, steps, cursor, wallClocks, movesBack, ...ahead };
}

export function nextWake(schedule: Schedule, timetable: Timetable, position: Position): NextWake {
  const tick = timetable.rule.next(position.cursor);
  if (!tick) return {};
  const next = tick.at;
  const pausedThrough = heldThrough(schedule, position);
  if (next <= pausedThrough || alreadyFired(tick, position)) return { next, wakeAt: next };
  if (timetable.lead === 0) {
    return { next, wakeAt: timetable.placeOf(next) === undefined ? next : next - LOOKAHEAD };
  }
  // Any tick within reach may be moved to before the next one.
  const dues = ticksAfter(timetable.rule, position.cursor, Infinity, next + timetable.lead).map(
    (at) => timetable.dueAt(at) ?? at,
  );
  return { next, wakeAt: Math.min(next, ...dues) - LOOKAHEAD };
}

class Planner {
  readonly steps: PlanStep[] = [];
  cursor: number;
  readonly #exceptions: Record<number, Exception>;

  constructor(
    private readonly timetable: Timetable,
    private readonly position: Position,
    private readonly now: number,
  ) {
    this.cursor = position.cursor;
    this.#exceptions = position.exceptions ?? {};
  }

  /** Skips the ticks up to `until` for one reason, but for those with a reason of their own. */
  skipThrough(
    until: number,
    skip: SkipReason,
    spares: (exception: Exception) => boolean = () => true,
  ): void {
    const { rule } = this.timetable;
    const spared = Object.entries(this.#exceptions).flatMap(([at, exception]) =>
      spares(exception) ? Number(at) : [],
    );
    const singled = [...new Set([...spared, ...rule.fired])]
      .filter((at) => at > this.cursor && at <= until && rule.next(at - 1)?.at === at)
      .sort((a, b) => a - b);
    for (const at of [...singled, undefined]) {
      const stretch = stretchBetween(rule, this.cursor, at === undefined ? until : at - 1);
      if (stretch?.count) this.steps.push({ ...stretch, skip });
      else if (stretch) this.steps.push({ ...stretch, skip, counted: countTicks(rule, stretch) });
      this.cursor = stretch?.through ?? this.cursor;
      if (at !== undefined) this.#open(at);
    }
  }

  /** Passes over the ticks that are surely too late or superseded. The scripts decide the rest. */
  catchUp(schedule: Schedule): void {
    if (!this.#nextUnfired()) return;
    const surelyDue = this.now - this.timetable.lag;
    const { startingDeadlineSeconds = Infinity, catchUpWindowSeconds = Infinity } = schedule;
    const lateness = Math.min(startingDeadlineSeconds, catchUpWindowSeconds) * SECOND;
    this.#miss(surelyDue - lateness - 1, 'StartingDeadlineExceeded');
    const contenders: TickSource = {
      next: (after, until) => {
        const tick = this.timetable.next(after, until);
        return tick && this.#exceptions[tick.at] ? contenders.next(tick.at, until) : tick;
      },
    };
    this.#miss(
      lastSurplusTick(contenders, this.cursor, surelyDue, catchUpCount(schedule)) ?? -Infinity,
      'Superseded',
    );
  }

  /** Skips are recorded only once they are due, as an edit could still change them. */
  stage(horizon: number): void {
    const { timetable, now } = this;
    const upcoming = ticksAfter(
      timetable.rule,
      this.cursor,
      timetable.lead > 0 ? Infinity : 0,
      horizon + timetable.lead,
    );
    const last = Math.max(
      horizon,
      upcoming.findLast((at) => (timetable.dueAt(at) ?? at) <= horizon) ?? 0,
    );
    for (let tick = this.#nextUnfired(); tick && tick.at <= last; tick = this.#nextUnfired()) {
      if (timetable.placeOf(tick.at) !== undefined || this.#exceptions[tick.at])
        this.#open(tick.at);
      else if (tick.at <= now) this.#skipExcluded(now);
      // It stands before a tick that is moved back, so the cursor has to pass it.
      else if (timetable.lead > 0) this.#open(tick.at);
      else return;
    }
  }

  #open(at: number): void {
    const exception = this.#exceptions[at];
    const dueAt = this.timetable.dueAt(at);
    this.cursor = at;
    // The scripts know that it is settled, and only pass over it.
    if (exception && 'settled' in exception) this.steps.push({ at });
    else if (this.timetable.rule.fired.has(at))
      this.steps.push(
        at <= this.now
          ? { at, through: at, count: 1, skip: 'AlreadyFired' }
          : { at, exemptFromCatchUp: true, pendingSkip: 'AlreadyFired' },
      );
    else if (exception && 'dueAt' in exception)
      this.steps.push({ at, dueAt: exception.dueAt, exemptFromCatchUp: true });
    else if (exception || dueAt === undefined) {
      this.steps.push({
        at,
        exemptFromCatchUp: true,
        pendingSkip: exception ? 'SkippedByOperator' : 'Excluded',
      });
    } else this.steps.push(dueAt === at ? { at } : { at, dueAt });
  }

  /** Like `skipThrough`, but excluded ticks keep their own reason. */
  #miss(until: number, reason: SkipReason): void {
    const { rule, exclusions } = this.timetable;
    for (let stretches = 0; exclusions && stretches < MAX_STRETCHES; stretches++) {
      const at = rule.next(this.cursor)?.at ?? Infinity;
      if (at > until) return;
      if (this.timetable.placeOf(at) === undefined) this.#skipExcluded(until);
      else
        this.skipThrough(
          exclusions.at(at).open ? Math.min(exclusions.at(at).until - 1, until) : at,
          reason,
        );
    }
    this.skipThrough(until, reason);
  }

  #skipExcluded(until: number): void {
    const resumes = this.timetable.next(this.cursor, until)?.at ?? Infinity;
    this.skipThrough(Math.min(resumes - 1, until), 'Excluded');
  }

  #nextUnfired(): Tick | undefined {
    let tick = this.timetable.rule.next(this.cursor);
    for (
      ;
      tick && alreadyFired(tick, this.position);
      tick = this.timetable.rule.next(this.cursor)
    ) {
      if (tick.at > this.now) return undefined;
      this.skipThrough(tick.at, 'AlreadyFired');
    }
    return tick;
  }
}

/** The last instant at which ticks are skipped as suspended. */
export function heldThrough(
  { suspend }: Pick<Schedule, 'suspend'>,
  { pause }: Pick<Position, 'pause'>,
): number {
  if (suspend) return Infinity;
  return pause ? (pause.until ?? Infinity) - 1 : -Infinity;
}

/**
 * A process with other zone data maps one local time to another instant, and so to another run id.
 * Only the wall time shows that it is the same tick.
 */
function alreadyFired(tick: Tick | KeptTick, { wallClocks }: Position): boolean {
  // A kept tick is meant to come after its local time.
  const local = 'instead' in tick ? undefined : tick.local;
  return local !== undefined && local.wall <= (wallClocks?.[local.zone] ?? -Infinity);
}

function wallClocksAt(cursor: number, rule: Rule, previous: Position): Position['wallClocks'] {
  const wallClocks = [...rule.zones].map((zone): [string, number] => [
    zone.name,
    Math.max(cursor + zone.offsetAt(cursor), previous.wallClocks?.[zone.name] ?? -Infinity),
  ]);
  return wallClocks.length > 0 ? Object.fromEntries(wallClocks) : undefined;
}
