import {
  batches,
  CronledgerError,
  invalid,
  parseEnd,
  quote,
  readTime,
  scheduleTemplate,
  ticksAfter,
  type Time,
  Timetable,
  toIso,
  within,
} from '#core';
import { backfillTicks, type Store, type StoredSchedule, type TickStanding } from '#redis';

export interface BackfillOptions {
  /** Inclusive. A date alone takes in that whole day, in the schedule's zone. */
  from: Time;
  to: Time;
  /** Also run the ticks of which trimmed history leaves it unknown whether they succeeded. */
  force?: boolean;
  /** Say what would run, and run nothing. */
  dryRun?: boolean;
}

export interface BackfillTick {
  schedule: string;
  scheduledAt: string;
  /** What the ledger knew of the tick's work. Those that are `missing` are run. */
  standing: TickStanding;
  /** The id of the run that was made for it. */
  run: string | null;
}

const MAX_TICKS = 10_000;
const TICKS_PER_CALL = 200;

/** The standings of the ticks that a backfill runs. */
export function standingsToRun(force: boolean | undefined): TickStanding[] {
  return force ? ['missing', 'unknown'] : ['missing'];
}

/** Looks at every schedule before it runs anything, so a refusal starts nothing. */
export async function backfill(
  store: Store,
  schedules: StoredSchedule[],
  now: number,
  options: BackfillOptions,
  by: string,
): Promise<BackfillTick[]> {
  const { force, dryRun } = options;
  const ranges = schedules.map((stored) => ({ stored, ticks: ticksIn(stored, options, now) }));
  const pass = async (looking: boolean): Promise<BackfillTick[]> => {
    const report: BackfillTick[] = [];
    for (const { stored, ticks: all } of ranges) {
      const request = {
        name: stored.name,
        by,
        template: scheduleTemplate(stored.definition),
        runIf: standingsToRun(force),
        dryRun: looking,
      };
      for (const ticks of batches(all, TICKS_PER_CALL)) {
        for (const { at, id, standing, runs } of await backfillTicks(store, {
          ...request,
          ticks,
        })) {
          report.push({
            schedule: stored.name,
            scheduledAt: toIso(at),
            standing,
            run: runs && !looking ? id : null,
          });
        }
      }
    }
    return report;
  };

  const found = await pass(true);
  const [first, ...others] = found.filter(({ standing }) => standing === 'unknown');
  if (dryRun) return found;
  if (!first || force) return pass(false);
  throw new CronledgerError(
    'WrongState',
    `history has been trimmed, so it is unknown whether ${quote(first.schedule)} succeeded at ${first.scheduledAt}` +
      `${others.length > 0 ? `, or ${others.length} more ticks did` : ''}; narrow the range, or pass --force to run them anyway`,
  );
}

function ticksIn(
  { name, definition, createdAt, anchors }: StoredSchedule,
  { from, to }: BackfillOptions,
  now: number,
): number[] {
  // Ticks from before the schedule was created count too, moved or not.
  const timetable = new Timetable(definition, { name, since: createdAt, anchors }, -Infinity);
  const { zone } = timetable.rule;
  const first = readTime('from', from, zone);
  const last = typeof to === 'string' ? within(['to'], () => parseEnd(to, zone)) : to.getTime();
  if (last < first) throw invalid('this is before "from"', ['to']);
  const ticks = ticksAfter(timetable, first - 1, MAX_TICKS + 1, Math.min(last, now));
  if (ticks.length <= MAX_TICKS) return ticks;
  throw invalid(`${quote(name)} has more than ${MAX_TICKS} ticks in this range; narrow it`);
}
