import {
  floorToSecond,
  isTickId,
  jitterBounds,
  lastTickUpTo,
  type Run,
  type RunState,
  SECOND,
  type Time,
  toIso,
} from '#core';
import {
  findRuns,
  readRun,
  readSchedules,
  readStanding,
  readTick,
  readWait,
  type Store,
  type TickStanding,
} from '#redis';
import type { Caller } from '../caller.js';
import { overview } from '../operations/overview.js';
import { listProcesses } from '../operations/presence.js';
import { noSuchSchedule } from '../schedules/find.js';
import { spanAt } from '../schedules/rule-spans.js';
import { readVersion } from '../schedules/rule-version.js';
import { describeAttempts, describeRun } from './describe-run.js';
import { describeSteps } from './describe-steps.js';
import { type Absence, describeAbsence } from './describe-tick.js';
import { describeUpstreams } from './describe-upstreams.js';
import { Formatter } from './formatter.js';
import { readHistory, type ScheduleHistory } from './history.js';
import { instantOf, isTick, ruleAt, tickUpTo } from './tick-times.js';

/** Why a run or a tick did or did not happen. */
export interface Explanation {
  /** The name of the schedule. Null for an enqueued run. */
  schedule: string | null;
  /** The instant that is explained. */
  at: string;
  /** The same instant in the schedule's zone, or in the `timeZone` that was asked for. */
  local: string;
  /** The state of its run, or why it has none. */
  verdict: RunState | Absence;
  /** For a past tick with work to do, what `backfill` would say of it, whatever history still holds. */
  standing: TickStanding | null;
  /** The explanation in words, with the answer first. The wording may change between releases. */
  sentences: string[];
  /** The same without the account of each attempt, to be shown beside `run.attemptHistory`. */
  summary: string[];
  /** The run, if history holds one. */
  run: Run | null;
  /** The ticks on either side of an instant that is not one. */
  nearest: string[];
}

/** Explains one instant of a schedule; by default, its latest tick or run. */
export async function explain(
  store: Store,
  name: string,
  time: Time | undefined,
  caller: Caller,
  timeZone?: string,
): Promise<Explanation> {
  const history = await readHistory(store, name, timeZone);
  if (
    history.spans.length === 0 &&
    history.edits.length === 0 &&
    !(await readTick(store, name)).known
  )
    throw await noSuchSchedule(store, name);

  let at = time === undefined ? latestTick(history) : instantOf(time, history);
  if (at === undefined) {
    const [run] = await findRuns(store, {
      schedule: name,
      limit: 1,
      matches: ({ id, state }) => state !== 'scheduled' || !isTickId(id),
    });
    if (run) return explainRun(store, run, caller, timeZone);
    at = ruleAt(history, history.now)?.next(history.now)?.at ?? floorToSecond(history.now);
  }

  const record = await readTick(store, name, at);
  const standing = await standingAt(store, history, at);
  const own =
    record.runs.find(({ retryOf }) => retryOf === null) ??
    (isTick(ruleAt(history, at), at) ? record.stretch : undefined);
  const explanation = own
    ? {
        verdict: own.state,
        sentences: await sentencesFor(store, own, at, history, caller),
        nearest: [],
      }
    : {
        nearest: [],
        ...describeAbsence(history, at, { standing, producers: await countProducers(store) }),
      };
  const again = record.runs.filter(({ retryOf }) => retryOf !== null).map(describeRepeat);
  return {
    schedule: name,
    at: toIso(at),
    local: history.formatter.time(at),
    ...explanation,
    standing,
    ...inWords(explanation.sentences, own, again),
    run: own ?? null,
  };
}

export async function explainRun(
  store: Store,
  run: Run,
  caller: Caller,
  timeZone?: string,
): Promise<Explanation> {
  const { schedule, scheduledAt, state } = run;
  const at = Date.parse(scheduledAt);
  const history =
    schedule === null
      ? {
          now: (await readSchedules(store.home, [])).now,
          edits: [],
          stored: undefined,
          formatter: new Formatter('UTC', timeZone),
        }
      : await readHistory(store, schedule, timeZone);
  const sentences = await sentencesFor(store, run, at, history, caller);
  const again: string[] = [];
  if (run.retriedBy !== null) {
    const retry = await readRun(store, run.retriedBy);
    again.push(
      retry
        ? describeRepeat(retry)
        : `Its work was asked for again as ${run.retriedBy}, which history no longer holds.`,
    );
  }
  return {
    schedule,
    at: scheduledAt,
    local: history.formatter.time(at),
    verdict: state,
    standing:
      'spans' in history && isTickId(run.idempotencyKey)
        ? await standingAt(store, history, at)
        : null,
    ...inWords(sentences, run, again),
    run,
    nearest: [],
  };
}

function inWords(
  first: string[],
  run: Run | undefined,
  last: string[],
): Pick<Explanation, 'sentences' | 'summary'> {
  const attempts = run ? describeAttempts(run) : [];
  return { sentences: [...first, ...attempts, ...last], summary: [...first, ...last] };
}

async function standingAt(
  store: Store,
  { name, now, spans }: ScheduleHistory,
  at: number,
): Promise<TickStanding | null> {
  const span = at <= now ? spanAt(spans, at) : undefined;
  const timetable = span && readVersion(name, span.version);
  if (timetable?.next(at - 1, at)?.at !== at) return span?.source === 'guess' ? 'unknown' : null;
  if (span?.source === 'rules') return readStanding(store, name, { at });
  const previous = lastTickUpTo(timetable.rule, at - 1);
  return readStanding(store, name, { at, previous, uncertain: true });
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
  }: Pick<ScheduleHistory, 'now' | 'edits' | 'formatter' | 'stored'>,
  caller: Caller,
): Promise<string[]> {
  const queues = run.state === 'waiting' ? (await overview(store)).queues : [];
  const waiting =
    run.state === 'waiting' ? await readWait(store, run.id) : { blockers: [], waits: [] };
  const [blocker] = run.reason === 'AlreadyActive' ? waiting.blockers : [];
  return describeRun(run, {
    now,
    formatter,
    edits,
    ...waiting,
    tick,
    blocker: blocker === undefined ? undefined : await readRun(store, blocker),
    upstreams: await describeUpstreams(store, run, formatter, caller),
    steps: await describeSteps(store, run),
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

/** Nothing if the schedule has had none since it was last created, or is removed. */
function latestTick(history: ScheduleHistory): number | undefined {
  const at = tickUpTo(history, history.now);
  return at && at > (history.stored?.createdAt ?? Infinity) ? at : undefined;
}
