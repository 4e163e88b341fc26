import { catchUpCount, type Schedule } from '../definitions/schedule.js';
import type { SkipReason } from '../run.js';
import { SECOND } from '../time/duration.js';
import type { Rule, Tick } from './rule.js';
import { lastSurplusTick, type Stretch, stretchBetween } from './search.js';

/** How far ahead ticks are staged: longer than a standby producer needs to take over. */
export const LOOKAHEAD = 5 * SECOND;

/** How far a schedule's ticks have been produced. */
export interface Position {
  /** Every tick up to this instant is in the ledger. */
  cursor: number;
  /** By zone, the latest wall time that the cursor has reached. */
  wallClocks?: Record<string, number>;
}

export interface Outlook {
  /** The first tick after the cursor. Absent when there is none. */
  next?: number;
  /** When a producer should look at the schedule again. */
  wakeAt?: number;
}

export type Step = { at: number } | (Stretch & { skip: SkipReason });

export interface Plan extends Position, Outlook {
  /** The cursor that this plan continues from. */
  from: number;
  /** Oldest first, covering every tick between `from` and `cursor`. */
  steps: Step[];
}

/** Decides what becomes of each tick after the cursor, staging runs as far as `horizon`. */
export function planTicks(
  schedule: Schedule,
  rule: Rule,
  position: Position,
  now: number,
  horizon: number,
): Plan {
  const steps: Step[] = [];
  let { cursor } = position;

  const skipThrough = (until: number | undefined, skip: SkipReason): void => {
    const stretch = until === undefined ? undefined : stretchBetween(rule, cursor, until);
    if (!stretch) return;
    steps.push({ ...stretch, skip });
    cursor = stretch.through;
  };
  // Skips are recorded only once they are due, as an edit could still change them.
  const nextUnfired = (): Tick | undefined => {
    let tick = rule.next(cursor);
    for (; tick && alreadyFired(tick, position); tick = rule.next(cursor)) {
      if (tick.at > now) return undefined;
      skipThrough(tick.at, 'AlreadyFired');
    }
    return tick;
  };

  if (schedule.suspend) {
    skipThrough(now, 'Suspended');
  } else if (nextUnfired()) {
    const { startingDeadlineSeconds = Infinity } = schedule;
    skipThrough(now - startingDeadlineSeconds * SECOND - 1, 'StartingDeadlineExceeded');
    skipThrough(lastSurplusTick(rule, cursor, now, catchUpCount(schedule)), 'Superseded');
    for (let tick = nextUnfired(); tick && tick.at <= horizon; tick = nextUnfired()) {
      steps.push({ at: tick.at });
      cursor = tick.at;
    }
  }

  const reached = steps.length > 0 ? moveTo(cursor, rule, position) : position;
  const { wallClocks } = reached;
  return { from: position.cursor, steps, cursor, wallClocks, ...outlook(schedule, rule, reached) };
}

export function outlook(schedule: Schedule, rule: Rule, position: Position): Outlook {
  const tick = rule.next(position.cursor);
  if (!tick) return {};
  const staged = !schedule.suspend && !alreadyFired(tick, position);
  return { next: tick.at, wakeAt: staged ? tick.at - LOOKAHEAD : tick.at };
}

/**
 * A process with other zone data maps one local time to another instant, and so to another run id.
 * Only the wall time shows that it is the same tick.
 */
function alreadyFired({ local }: Tick, { wallClocks }: Position): boolean {
  return local !== undefined && local.wall <= (wallClocks?.[local.zone] ?? -Infinity);
}

function moveTo(cursor: number, rule: Rule, previous: Position): Position {
  const wallClocks = [...rule.zones].map((zone): [string, number] => [
    zone.name,
    Math.max(cursor + zone.offsetAt(cursor), previous.wallClocks?.[zone.name] ?? -Infinity),
  ]);
  return { cursor, wallClocks: wallClocks.length > 0 ? Object.fromEntries(wallClocks) : undefined };
}
