import {
  batches,
  CronledgerError,
  groupBy,
  kindOf,
  levelsOf,
  quote,
  type Schedule,
  scheduleTemplate,
  type Time,
  toIso,
} from '#core';
import { backfillTicks, readPast, type Store, readSchedule, type TickStanding } from '#redis';
import type { Caller } from '../caller.js';
import { deliverAll } from '../upstreams/ask.js';
import { pastTicks, type RangeTick } from './past-ticks.js';

/** The options of `schedules.backfill`. */
export interface BackfillOptions {
  /** The start of the range, inclusive. It is read in the zone that the schedule had then. */
  from: Time;
  /** The end of the range, inclusive. A date alone includes that whole day. */
  to: Time;
  /** Leave out the ticks from before each schedule was created. */
  sinceCreation?: boolean;
  /** Also run the ticks of which it is unknown whether they succeeded. */
  force?: boolean;
  /** Say what would run, and run nothing. */
  dryRun?: boolean;
}

/** One past tick that a backfill looked at. */
export interface BackfillTick {
  /** The name of its schedule. */
  schedule: string;
  /** The tick's nominal time. */
  scheduledAt: string;
  /** What the ledger knew of the tick's work. Those that are `missing` are run. */
  standing: TickStanding;
  /** The schedule did not exist at that time. */
  beforeCreation: boolean;
  /** The id of the run that was made for it. */
  run: string | null;
}

/** Some past ticks of one schedule, oldest first. */
export interface Wanted {
  name: string;
  after: Schedule['after'];
  ruleSince: number | undefined;
  ticks: RangeTick[];
}

const TICKS_PER_CALL = 200;

// An upstream keeps this many results beyond its history, so none is gone before it is asked for.
const TICKS_AHEAD = 100;

// Few, as each may have a large payload.
const SCHEDULES_AT_ONCE = 20;

/** The standings of the ticks that a backfill runs. */
export function standingsToRun(force: boolean | undefined): TickStanding[] {
  return force ? ['missing', 'unknown'] : ['missing'];
}

/** Looks at every schedule before it runs anything, so a refusal starts nothing. */
export async function backfill(
  store: Store,
  names: string[],
  options: BackfillOptions,
  caller: Caller,
): Promise<BackfillTick[]> {
  const { force, dryRun } = options;
  const wanted: Wanted[] = [];
  for (const batch of batches(names, SCHEDULES_AT_ONCE)) {
    for (const past of await Promise.all(batch.map((name) => readPast(store, name)))) {
      const { name, stored } = past;
      if (!stored) continue;
      if (!dryRun) caller.check(kindOf(stored.definition));
      const ticks = pastTicks({ ...past, stored }, options);
      if (ticks.length > 0)
        wanted.push({ name, after: stored.definition.after, ruleSince: stored.ruleSince, ticks });
    }
  }
  const pass = (looking: boolean): Promise<BackfillTick[]> =>
    backfillInOrder(store, wanted, { runIf: standingsToRun(force), dryRun: looking }, caller);

  const found = await pass(true);
  const [first, ...others] = found.filter(({ standing }) => standing === 'unknown');
  if (dryRun) return found;
  if (!first || force) return pass(false);
  throw new CronledgerError(
    'WrongState',
    `it is unknown whether ${quote(first.schedule)} succeeded at ${first.scheduledAt}` +
      `${others.length > 0 ? `, or ${others.length} more ticks did` : ''}, as the ledger has no record of that time; ` +
      `narrow the range, or use ${caller.option('force')} to run them anyway`,
  );
}

/** Opens an upstream's runs before those that wait for them, which would otherwise be skipped. */
export async function backfillInOrder(
  store: Store,
  wanted: Wanted[],
  request: { runIf: TickStanding[]; dryRun: boolean },
  caller: Caller,
): Promise<BackfillTick[]> {
  const reports: BackfillTick[][] = [];
  const open = async (some: Wanted[]): Promise<void> => {
    for (const batch of batches(some, SCHEDULES_AT_ONCE))
      reports.push(
        ...(await Promise.all(batch.map((one) => backfillOne(store, one, request, caller)))),
      );
  };
  const upstreams = new Set(wanted.flatMap(({ after = [] }) => after));
  const isLinked = ({ name, after }: Wanted): boolean =>
    !request.dryRun && (after !== undefined || upstreams.has(name));
  await open(wanted.filter((one) => !isLinked(one)));
  for (const slice of slicesOf(wanted.filter(isLinked))) {
    for (const level of levelsOf(slice)) await open(level.flatMap((name) => slice.get(name) ?? []));
    await deliverAll(store);
  }
  const bySchedule = groupBy(reports.flat(), ({ schedule }) => schedule);
  return wanted.flatMap(({ name }) => bySchedule.get(name) ?? []);
}

/** Spans of time, oldest first, in which no schedule has more than a few ticks. */
function* slicesOf(wanted: Wanted[]): Generator<Map<string, Wanted>> {
  for (let left = wanted; left.length > 0;) {
    const end = left.reduce(
      (least, { ticks }) => Math.min(least, ticks[TICKS_AHEAD - 1]?.at ?? Infinity),
      Infinity,
    );
    const part = (keeps: (at: number) => boolean): Wanted[] =>
      left
        .map((one) => ({ ...one, ticks: one.ticks.filter(({ at }) => keeps(at)) }))
        .filter(({ ticks }) => ticks.length > 0);
    yield new Map(part((at) => at <= end).map((one) => [one.name, one]));
    left = part((at) => at > end);
  }
}

async function backfillOne(
  store: Store,
  { name, ruleSince, ticks: all }: Wanted,
  { runIf, dryRun }: { runIf: TickStanding[]; dryRun: boolean },
  caller: Caller,
): Promise<BackfillTick[]> {
  const { stored } = await readSchedule(store, name);
  if (!stored) return [];
  if (!dryRun) caller.check(kindOf(stored.definition));
  const template = scheduleTemplate(stored.definition);
  const request = { name, ruleSince, template, runIf, dryRun, by: caller.name };
  const report: BackfillTick[] = [];
  for (const ticks of batches(all, TICKS_PER_CALL)) {
    const answers = await backfillTicks(store, { ...request, ticks });
    if (answers === 'removed') break;
    if (answers === 'changed') {
      throw new CronledgerError(
        'Contended',
        `the rule of ${quote(name)} was changed meanwhile; repeat the backfill, which repeats no run`,
      );
    }
    for (const { at, id, standing, beforeCreation, runs } of answers) {
      const run = runs && !dryRun ? id : null;
      report.push({ schedule: name, scheduledAt: toIso(at), standing, beforeCreation, run });
    }
  }
  return report;
}
