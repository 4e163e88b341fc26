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
  readBlockers,
  readSchedule,
  readSchedules,
  readTick,
  type Store,
  type TickRecord,
} from '#redis';
import { overview } from '../operations/overview.js';
import { listProcesses } from '../operations/presence.js';
import { noSuchSchedule } from '../schedules/find.js';
import { describeRun } from './describe-run.js';
import {
  type Absence,
  ruleVersionAt,
  isTick,
  type ScheduleHistory,
  ruleOf,
  describeAbsence,
  tickAfter,
} from './describe-tick.js';
import { Formatter } from './formatter.js';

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
  const history = await readHistory(store, name);
  if (!history.stored && !history.known && history.edits.length === 0)
    throw await noSuchSchedule(store, name);
  const version =
    ruleVersionAt(history, history.now) ?? ruleVersionAt(history, history.edits[0]?.at ?? 0);
  const rule = version && ruleOf(name, version);

  let at = time === undefined ? latestTick(history, rule) : instantOf(time, history);
  if (at === undefined) {
    const [run] = await findRuns(store, {
      schedule: name,
      limit: 1,
      matches: ({ id, state }) => state !== 'scheduled' || !isTickId(id),
    });
    if (run) return explainRun(store, run);
    at = rule?.next(history.now)?.at ?? floorToSecond(history.now);
  }

  const record = await readTick(store, name, at);
  const then = ruleVersionAt(history, at);
  const own =
    record.runs.find(({ retryOf }) => retryOf === null) ??
    (isTick(then && ruleOf(name, then), at) ? record.stretch : undefined);
  const explanation = own
    ? {
        verdict: own.state,
        sentences: await sentencesFor(store, own, at, { ...history, ...record }),
        nearest: [],
      }
    : { nearest: [], ...describeAbsence(history, at, await countProducers(store)) };
  const again = record.runs.filter(({ retryOf }) => retryOf !== null).map(describeRepeat);
  return {
    schedule: name,
    at: toIso(at),
    local: history.formatter.time(at),
    ...explanation,
    sentences: [...explanation.sentences, ...again],
    run: own ?? null,
  };
}

export async function explainRun(store: Store, run: Run): Promise<Explanation> {
  const { schedule, scheduledAt, state } = run;
  const at = Date.parse(scheduledAt);
  const history =
    schedule === null
      ? {
          now: (await readSchedules(store.home, [])).now,
          edits: [],
          stored: undefined,
          formatter: new Formatter(),
        }
      : await readHistory(store, schedule);
  const sentences = await sentencesFor(store, run, at, history);
  return {
    schedule,
    at: scheduledAt,
    local: history.formatter.time(at),
    verdict: state,
    sentences,
    run,
    nearest: [],
  };
}

export async function readHistory(
  store: Store,
  name: string,
): Promise<ScheduleHistory & TickRecord> {
  const [{ stored }, record] = await Promise.all([
    readSchedule(store, name),
    readTick(store, name),
  ]);
  const history = { ...record, name, stored, formatter: new Formatter() };
  const version =
    ruleVersionAt(history, record.now) ??
    ruleVersionAt(history, record.edits.find(({ before }) => before)?.at ?? 0);
  return { ...history, formatter: new Formatter(version && ruleOf(name, version)?.zone.name) };
}

async function sentencesFor(
  store: Store,
  run: Run,
  tick: number,
  {
    now,
    edits,
    formatter,
    stored,
  }: Pick<ScheduleHistory & TickRecord, 'now' | 'edits' | 'formatter' | 'stored'>,
): Promise<string[]> {
  const queues = run.state === 'waiting' ? (await overview(store)).queues : [];
  const blockers = run.state === 'waiting' ? await readBlockers(store, run.id) : [];
  return describeRun(run, {
    now,
    formatter,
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

function describeRepeat({ id, state, finishedAt }: Run): string {
  return `Its work was asked for again as ${id}, which ${finishedAt ? `ended as ${state}` : `is ${state}`}.`;
}

function latestTick({ stored, now }: ScheduleHistory, rule: Rule | undefined): number | undefined {
  const at = rule && stored && lastTickUpTo(rule, now);
  // The present rule says nothing of the time before it was given.
  return at && at > stored.updatedAt ? at : undefined;
}

/** Also reads a time of day as its latest passing, and a date as that day's first tick. */
function instantOf(time: Time, history: ScheduleHistory): number {
  const { now, formatter } = history;
  const zone = loadZone(formatter.zone);
  if (typeof time !== 'string') return time.getTime();
  if (/^\s*\d\d?:\d\d(:\d\d)?\s*$/.test(time)) {
    const today = DateTime.fromMillis(now, { zone: formatter.zone });
    const on = (day: DateTime): number =>
      readTime('time', `${String(day.toISODate())} ${time.trim()}`, zone);
    return on(today) <= now ? on(today) : on(today.minus({ days: 1 }));
  }
  const at = readTime('time', time, zone);
  const first = tickAfter(history, at - 1) ?? Infinity;
  return first <= parseEnd(time, zone) ? first : at;
}
