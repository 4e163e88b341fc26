import { DateTime } from 'luxon';
import {
  floorToSecond,
  isTickId,
  jitterBounds,
  lastTickUpTo,
  loadZone,
  parseEnd,
  readTime,
  type Rule,
  type Run,
  type RunState,
  SECOND,
  type Time,
  toIso,
} from '#core';
import {
  findRuns,
  readSchedule,
  readSchedules,
  readTick,
  type Store,
  type TickRecord,
} from '#redis';
import { overview } from '../operations/overview.js';
import { listProcesses } from '../operations/presence.js';
import { noSuchSchedule } from '../schedules/find.js';
import { tellRun } from './run-story.js';
import {
  type Absence,
  eraAt,
  isTick,
  type Past,
  ruleOf,
  tellAbsence,
  tickAfter,
} from './tick-story.js';
import { Voice } from './voice.js';

export interface Explanation {
  schedule: string | null;
  /** The instant that is explained, and the same in the schedule's zone. */
  at: string;
  local: string;
  /** The state of its run, or why it has none. */
  verdict: RunState | Absence;
  /** The first is the answer. They may be reworded. */
  sentences: string[];
  run: Run | null;
  /** The ticks on either side of an instant that is not one. */
  nearest: string[];
}

/** Explains one instant of a schedule; by default, its latest tick or run. */
export async function explain(
  store: Store,
  name: string,
  time: Time | undefined,
): Promise<Explanation> {
  const past = await pastOf(store, name);
  if (!past.stored && !past.known && past.edits.length === 0)
    throw await noSuchSchedule(store, name);
  const era = eraAt(past, past.now) ?? eraAt(past, past.edits[0]?.at ?? 0);
  const rule = era && ruleOf(name, era);

  let at = time === undefined ? latestTick(past, rule) : instantOf(time, past);
  if (at === undefined) {
    const [run] = await findRuns(store, {
      schedule: name,
      limit: 1,
      matches: ({ id, state }) => state !== 'scheduled' || !isTickId(id),
    });
    if (run) return explainRun(store, run);
    at = rule?.next(past.now)?.at ?? floorToSecond(past.now);
  }

  const record = await readTick(store, name, at);
  const then = eraAt(past, at);
  const own =
    record.runs.find(({ retryOf }) => retryOf === null) ??
    (isTick(then && ruleOf(name, then), at) ? record.stretch : undefined);
  const story = own
    ? {
        verdict: own.state,
        sentences: await tell(store, own, at, { ...past, ...record }),
        nearest: [],
      }
    : { nearest: [], ...tellAbsence(past, at, await countProducers(store)) };
  const again = record.runs.filter(({ retryOf }) => retryOf !== null).map(tellRepeat);
  return {
    schedule: name,
    at: toIso(at),
    local: past.voice.time(at),
    ...story,
    sentences: [...story.sentences, ...again],
    run: own ?? null,
  };
}

export async function explainRun(store: Store, run: Run): Promise<Explanation> {
  const { schedule, scheduledAt, state } = run;
  const at = Date.parse(scheduledAt);
  const past =
    schedule === null
      ? {
          now: (await readSchedules(store.home, [])).now,
          edits: [],
          blockers: [],
          stored: undefined,
          voice: new Voice(),
        }
      : await pastOf(store, schedule);
  const sentences = await tell(store, run, at, past);
  return {
    schedule,
    at: scheduledAt,
    local: past.voice.time(at),
    verdict: state,
    sentences,
    run,
    nearest: [],
  };
}

export async function pastOf(store: Store, name: string): Promise<Past & TickRecord> {
  const [{ stored }, record] = await Promise.all([
    readSchedule(store, name),
    readTick(store, name),
  ]);
  const past = { ...record, name, stored, voice: new Voice() };
  const era =
    eraAt(past, record.now) ?? eraAt(past, record.edits.find(({ before }) => before)?.at ?? 0);
  return { ...past, voice: new Voice(era && ruleOf(name, era)?.zone.name) };
}

async function tell(
  store: Store,
  run: Run,
  tick: number,
  {
    now,
    edits,
    blockers,
    voice,
    stored,
  }: Pick<Past & TickRecord, 'now' | 'edits' | 'blockers' | 'voice' | 'stored'>,
): Promise<string[]> {
  const queues = run.state === 'waiting' ? (await overview(store)).queues : [];
  return tellRun(run, {
    now,
    voice,
    edits,
    blockers,
    tick,
    jitterMs: jitterBounds(stored?.definition ?? {}).max * SECOND,
    queue: queues.find(({ name }) => name === run.queue),
  });
}

async function countProducers(store: Store): Promise<number> {
  return (await listProcesses(store)).filter(({ role }) => role === 'producer').length;
}

function tellRepeat({ id, state, finishedAt }: Run): string {
  return `Its work was asked for again as ${id}, which ${finishedAt ? `ended as ${state}` : `is ${state}`}.`;
}

function latestTick({ stored, now }: Past, rule: Rule | undefined): number | undefined {
  const at = rule && stored && lastTickUpTo(rule, now);
  // The present rule says nothing of the time before it was given.
  return at && at > stored.updatedAt ? at : undefined;
}

/** Also reads a time of day as its latest passing, and a date as that day's first tick. */
function instantOf(time: Time, past: Past): number {
  const { now, voice } = past;
  const zone = loadZone(voice.zone);
  if (typeof time !== 'string') return time.getTime();
  if (/^\s*\d\d?:\d\d(:\d\d)?\s*$/.test(time)) {
    const today = DateTime.fromMillis(now, { zone: voice.zone });
    const on = (day: DateTime): number =>
      readTime('time', `${String(day.toISODate())} ${time.trim()}`, zone);
    return on(today) <= now ? on(today) : on(today.minus({ days: 1 }));
  }
  const at = readTime('time', time, zone);
  const first = tickAfter(past, at - 1) ?? Infinity;
  return first <= parseEnd(time, zone) ? first : at;
}
