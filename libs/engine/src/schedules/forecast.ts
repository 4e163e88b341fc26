import { DAY, toIso } from '#core';
import type { Change, StoredSchedule } from '#redis';
import { upcomingRuns } from './upcoming.js';

/** What a change to one schedule would do to its runs of the next 24 hours. Times are when they are due. */
export interface Forecast {
  /** The schedule's name. */
  schedule: string;
  /** The fields that an edit changes. */
  fields: string[];
  /** The schedules that it comes after, once the change is made. */
  upstreams: string[];
  /** The runs that the change adds. */
  appear: string[];
  /** The runs that it moves to another time. */
  move: { from: string; to: string }[];
  /** The runs that it removes. */
  vanish: string[];
  /** How far ahead the forecast looked. */
  until: string;
  /** Whether that is less than 24 hours, as there are too many runs to list. */
  partial: boolean;
}

/** A change, and the state on which it was decided. */
export interface Decision {
  change: Change;
  stored: StoredSchedule | undefined;
  now: number;
}

// Enough for a run a minute, and shared out when many schedules change.
const RUNS_LISTED = { most: 1500, least: 10, inAll: 300_000 };

export function forecast(decisions: Decision[]): Forecast[] {
  const { most, least, inAll } = RUNS_LISTED;
  const limit = Math.max(least, Math.min(most, Math.floor(inAll / decisions.length)));
  return decisions.map((decision) => forecastOne(decision, limit));
}

function forecastOne({ change, stored, now }: Decision, limit: number): Forecast {
  const { name, owner, to } = change;
  const kept = owner === undefined ? undefined : stored;
  const staying = Object.entries(stored?.exceptions ?? {}).filter(
    ([at]) => !to?.withdrawn?.includes(Number(at)),
  );
  const exceptions = { ...Object.fromEntries(staying), ...to?.exceptions };
  const next = to ? { createdAt: now, ...stored, ...to, exceptions, name } : kept;
  const sides = [stored, next].map((timed) => upcomingRuns(timed, now, now + DAY, limit));
  const until = Math.min(...sides.map((side) => side.until));
  const [before = [], after = []] = sides.map(({ runs }) =>
    runs.filter(({ dueAt }) => dueAt <= until),
  );

  const [had, has] = [before, after].map(
    (runs) => new Map(runs.map(({ at, dueAt }) => [at, dueAt])),
  );
  let vanish = before.filter(({ at }) => !has?.has(at)).map(({ dueAt }) => dueAt);
  let appear = after.filter(({ at }) => !had?.has(at)).map(({ dueAt }) => dueAt);
  const moves = before.map(({ at, dueAt }) => [dueAt, has?.get(at) ?? dueAt]);
  // As many runs at other times are the same runs, to whoever edited the rule.
  if (vanish.length === appear.length) {
    moves.push(...vanish.map((from, index) => [from, appear[index] ?? from]));
    [vanish, appear] = [[], []];
  }
  const start = to?.startRun;
  if (start && start.at <= now + DAY && !to.definition.suspend) appear.push(start.at);
  const waiting = stored?.startRunAt ?? 0;
  if (waiting > now && (to ?? owner === undefined)) {
    const revised = to?.startTemplate ? Math.max(to.startAt, now) : undefined;
    if (Math.min(waiting, revised ?? Infinity) <= now + DAY) {
      if (revised === undefined) vanish.push(waiting);
      else moves.push([waiting, revised]);
    }
  }

  const times = (list: number[]): string[] => list.sort((a, b) => a - b).map(toIso);
  return {
    schedule: name,
    fields: [...(change.entry.fields ?? []), ...(kept && kept.owner !== owner ? ['owner'] : [])],
    upstreams: next?.definition.after ?? [],
    appear: times(appear),
    move: moves.flatMap(([from = 0, at = 0]) =>
      from === at ? [] : { from: toIso(from), to: toIso(at) },
    ),
    vanish: times(vanish),
    until: toIso(until),
    partial: until < now + DAY,
  };
}
