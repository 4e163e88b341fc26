// A change of zone gives a local time another instant, and so another run id. To fire it once, each
// tick of the old rule that is near the edit is paired with the new rule's tick for the same local time.
import { isDeepStrictEqual } from 'node:util';
import {
  type Exception,
  groupBy,
  type Handover,
  type KeptTick,
  type Rule,
  SECOND,
  type Tick,
  type Timetable,
  type Timing,
} from '#core';
import type { PastRule, RecentPast, StoredSchedule } from '#redis';
import { timetableOf } from './rule.js';
import { firstUsed } from './rule-spans.js';
import {
  localTicks,
  readVersion,
  timetableOfVersion,
  versionOf,
  ZONE_SPREAD,
} from './rule-version.js';

export interface HandedOver {
  handover?: Handover;
  /** An operator's skip or postponement follows its local time to the new instant. */
  exceptions?: Record<number, Exception>;
  withdrawn?: number[];
  /** When the next of these ticks falls due, which makes all this stale. */
  validUntil?: number;
}

interface OldTick extends Required<Tick> {
  /** When it stops being the edit's to take back. */
  settlesAt: number;
}

interface Pair {
  old: OldTick;
  tick: Required<Tick>;
}

type Predecessor = Omit<PastRule, 'endedAt'> & { timetable: Timetable };

// How far a tick looks for a free second when a kept tick has taken its own.
const MAX_SHIFT = 60 * SECOND;

/** `stored` is absent for a schedule that is being created, which may have been removed before. */
export function handOver(
  name: string,
  definition: Timing,
  stored: StoredSchedule | undefined,
  recent: RecentPast | undefined,
  now: number,
): HandedOver {
  const { rules = [], floor = now } = recent ?? {};
  const present = stored && {
    ...versionOf(stored),
    since: stored.ruleSince,
    until: Math.max(now, floor),
    backfilled: stored.backfilled,
  };
  const all = present ? [...rules, present] : rules;
  const boundary = all.at(-1)?.until;
  if (boundary === undefined) return {};
  const timetable = timetableOfVersion(name, { rule: definition, anchors: {}, createdAt: now });
  const predecessors = all.flatMap((rule): Predecessor | [] => {
    const read = readVersion(name, rule);
    return read ? { ...rule, timetable: read } : [];
  });
  const sameZones = ({ handover, timetable: { rule } }: Predecessor): boolean =>
    !handover && isDeepStrictEqual(zoneNames(rule), zoneNames(timetable.rule));
  if (predecessors.every(sameZones)) return {};

  const last = predecessors.at(-1);
  const oldTicks = [
    ...ticksSoFar(name, predecessors, boundary - ZONE_SPREAD),
    ...(last?.until === boundary ? ticksToCome(last, stored, timetable.lead) : []),
  ];
  const pairs = pairUp(oldTicks, timetable.rule);
  return decide(pairs, timetable, stored?.exceptions ?? {}, { boundary, now });
}

function zoneNames({ zones }: Rule): Set<string> {
  return new Set([...zones].map(({ name }) => name));
}

/** Those that have had their outcome. Before a schedule's creation, only a backfill gives one. */
function ticksSoFar(name: string, predecessors: Predecessor[], after: number): OldTick[] {
  const spans = predecessors.map((version) => ({
    ...version,
    version,
    after: Math.max(after, version.since ?? after),
  }));
  const latestBackfilled = Math.max(...spans.map(({ backfilled = 0 }) => backfilled));
  const ticks = spans.flatMap((span) => {
    const { timetable } = (span.since === undefined ? firstUsed(name, spans) : undefined) ?? span;
    return [
      ...localTicks(timetable.rule, span.after, Math.min(span.createdAt, latestBackfilled)),
      ...localTicks(span.timetable.rule, Math.max(span.after, span.createdAt), span.until),
    ];
  });
  return ticks.map((tick) => ({ ...tick, settlesAt: tick.at }));
}

/** Those that either zone could have reached by now, and any that an operator has moved. */
function ticksToCome(
  { timetable: { rule, lead }, until, settled = [] }: Predecessor,
  stored: StoredSchedule | undefined,
  newLead: number,
): OldTick[] {
  const end = until + ZONE_SPREAD + Math.max(lead, newLead);
  const later = Object.keys(stored?.exceptions ?? {})
    .map(Number)
    .filter((at) => at > end)
    .flatMap((at) => localTicks(rule, at - 1, at));
  const live = stored && timetableOf(stored);
  const settlesAt = (at: number): number => {
    const exception = stored?.exceptions?.[at];
    if (settled.includes(at) || (exception && 'settled' in exception)) return -Infinity;
    // One that is moved ahead of its time is the old definition's once it is due.
    return live && !exception ? Math.min(at, live.dueAt(at) ?? at) : at;
  };
  return [...localTicks(rule, until, end), ...later].map((tick) => ({
    ...tick,
    settlesAt: settlesAt(tick.at),
  }));
}

/** A rule may have one local time in several zones. Those in a zone that stays are paired first. */
function pairUp(oldTicks: OldTick[], rule: Rule): Pair[] {
  const pairs: Pair[] = [];
  for (const [wall, olds] of groupBy(oldTicks, ({ local }) => local.wall)) {
    const ticks = rule.ticksAtWall(wall);
    const unpaired = olds.filter(
      (old) => !ticks.some((tick) => tick.local.zone === old.local.zone),
    );
    for (const tick of ticks) {
      const old = olds.find(({ local }) => local.zone === tick.local.zone) ?? unpaired.shift();
      if (old && old.at !== tick.at) pairs.push({ old, tick });
    }
  }
  return pairs;
}

function decide(
  pairs: Pair[],
  timetable: Timetable,
  exceptions: Record<number, Exception>,
  { boundary, now }: { boundary: number; now: number },
): HandedOver {
  const startOf = ({ at }: Tick): number => Math.min(at, timetable.placeOf(at) ?? at);
  const hasFired = ({ old }: Pair): boolean => old.settlesAt <= boundary;
  const isTooLate = ({ tick }: Pair): boolean => startOf(tick) <= Math.max(boundary, now);

  // A tick that has fired ahead of its time is kept too, so that a backfill finds it where it is.
  const kept = pairs
    .filter((pair) => pair.old.at > boundary && (hasFired(pair) || isTooLate(pair)))
    .map(({ old: { at, local }, tick }): KeptTick => ({ at, local, instead: tick.at }));
  const taken = new Set(kept.map(({ at }) => at));
  const fired = pairs
    .filter((pair) => hasFired(pair) && pair.tick.at > boundary)
    .map(({ tick }) => tick.at);
  kept.push(
    ...makeRoom(timetable.rule, taken, new Set([...fired, ...kept.map(({ instead }) => instead)])),
  );
  kept.sort((a, b) => a.at - b.at);

  const moved: Record<number, Exception> = {};
  const withdrawn: number[] = [];
  for (const { old, tick } of pairs.filter((pair) => !hasFired(pair))) {
    const exception = exceptions[old.at];
    if (!exception) continue;
    const at = kept.find(({ instead }) => instead === tick.at)?.at ?? tick.at;
    withdrawn.push(old.at);
    moved[at] = 'dueAt' in exception ? { dueAt: Math.max(exception.dueAt, at) } : exception;
  }

  const instants = pairs.flatMap(({ old, tick }) => [
    old.settlesAt,
    old.at,
    startOf(tick),
    tick.at,
  ]);
  const coming = instants.filter((at) => at > Math.max(boundary, now));
  const skipped = fired.filter((at) => !taken.has(at));
  return {
    handover: skipped.length + kept.length > 0 ? { fired: skipped, kept } : undefined,
    exceptions: moved,
    withdrawn,
    validUntil: coming.length > 0 ? Math.min(...coming) : undefined,
  };
}

/** Two local times cannot share an instant, which is a run's id. The new rule's takes the next free second. */
function makeRoom(rule: Rule, taken: Set<number>, spoken: Set<number>): KeptTick[] {
  const shifted: KeptTick[] = [];
  const occupied = new Set(taken);
  for (const instead of taken) {
    const [tick] = spoken.has(instead) ? [] : localTicks(rule, instead - 1, instead);
    for (let at = instead + SECOND; tick && at <= instead + MAX_SHIFT; at += SECOND) {
      if (occupied.has(at) || rule.next(at - 1)?.at === at) continue;
      occupied.add(at);
      shifted.push({ ...tick, at, instead });
      break;
    }
  }
  return shifted;
}
