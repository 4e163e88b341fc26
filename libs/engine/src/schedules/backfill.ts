import { batches, CronledgerError, kindOf, quote, scheduleTemplate, type Time, toIso } from '#core';
import {
  backfillTicks,
  readPast,
  type Store,
  type StoredSchedule,
  type TickStanding,
} from '#redis';
import type { Caller } from '../caller.js';
import { pastTicks, type RangeTick } from './past-ticks.js';

export interface BackfillOptions {
  /** Inclusive. A date alone takes in that whole day, in the zone that the schedule had then. */
  from: Time;
  to: Time;
  /** Leave out the ticks from before each schedule was created. */
  sinceCreation?: boolean;
  /** Also run the ticks of which it is unknown whether they succeeded. */
  force?: boolean;
  /** Say what would run, and run nothing. */
  dryRun?: boolean;
}

export interface BackfillTick {
  schedule: string;
  scheduledAt: string;
  /** What the ledger knew of the tick's work. Those that are `missing` are run. */
  standing: TickStanding;
  /** The schedule did not exist at that time. */
  beforeCreation: boolean;
  /** The id of the run that was made for it. */
  run: string | null;
}

interface Wanted {
  stored: StoredSchedule;
  ticks: RangeTick[];
}

const TICKS_PER_CALL = 200;
const SCHEDULES_AT_ONCE = 100;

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
      const { stored } = past;
      if (stored && !dryRun) caller.check(kindOf(stored.definition));
      if (stored) wanted.push({ stored, ticks: pastTicks({ ...past, stored }, options) });
    }
  }
  const pass = async (looking: boolean): Promise<BackfillTick[]> => {
    const request = { by: caller.name, runIf: standingsToRun(force), dryRun: looking };
    const report: BackfillTick[] = [];
    for (const one of wanted) report.push(...(await backfillOne(store, one, request)));
    return report;
  };

  const found = await pass(true);
  const [first, ...others] = found.filter(({ standing }) => standing === 'unknown');
  if (dryRun) return found;
  if (!first || force) return pass(false);
  throw new CronledgerError(
    'WrongState',
    `it is unknown whether ${quote(first.schedule)} succeeded at ${first.scheduledAt}` +
      `${others.length > 0 ? `, or ${others.length} more ticks did` : ''}, as the ledger has no record of that time; ` +
      'narrow the range, or pass --force to run them anyway',
  );
}

async function backfillOne(
  store: Store,
  { stored: { name, ruleSince, definition }, ticks: all }: Wanted,
  request: { by: string; runIf: TickStanding[]; dryRun: boolean },
): Promise<BackfillTick[]> {
  const template = scheduleTemplate(definition);
  const report: BackfillTick[] = [];
  for (const ticks of batches(all, TICKS_PER_CALL)) {
    const answers = await backfillTicks(store, { ...request, name, ruleSince, template, ticks });
    if (answers === 'removed') break;
    if (answers === 'changed') {
      throw new CronledgerError(
        'Contended',
        `the rule of ${quote(name)} was changed meanwhile; repeat the backfill, which repeats no run`,
      );
    }
    for (const { at, id, standing, beforeCreation, runs } of answers) {
      const run = runs && !request.dryRun ? id : null;
      report.push({ schedule: name, scheduledAt: toIso(at), standing, beforeCreation, run });
    }
  }
  return report;
}
