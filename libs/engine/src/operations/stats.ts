import { z } from 'zod';
import {
  batches,
  DAY,
  groupBy,
  HOUR,
  invalid,
  is,
  isJob,
  type Job,
  loadZone,
  MINUTE,
  parseDuration,
  quote,
  readTime,
  type Time,
  toIso,
  within,
} from '#core';
import {
  listStats,
  type OutcomeStats,
  readTallies,
  type Store,
  sumTallies,
  type Tally,
  type Tier,
} from '#redis';

/** Whose statistics to read, and over what time. */
export interface StatsQuery {
  /** Only this job's. */
  job?: Job | string;
  /**
   * An instant, or how long ago, such as `1h` or a number of milliseconds. Text without an offset is
   * in UTC. It is 30 days ago by default, and at the earliest.
   */
  since?: Time | number;
  /** How much time each point of a series covers. By default a series has up to about 200 points. */
  step?: string | number;
  /** The most jobs to give. All of them by default. */
  limit?: number;
  /** The last entry of the previous page. */
  after?: Pick<JobStats, 'job' | 'kind'>;
}

/** One job's outcomes since an instant. */
export interface JobStats extends OutcomeStats {
  /** Null for all commands, for all HTTP calls, and for the jobs that are too many to count apart. */
  job: string | null;
  /** The kind of work. */
  kind: 'job' | 'command' | 'http';
  /** The instant from which outcomes were asked for. */
  since: string;
  /** The ledger's time when they were read. */
  until: string;
  /** How much time each point of `series` covers. */
  stepMs: number;
  /** The same outcomes over time, oldest first. A step that had none has no point. */
  series: StatsPoint[];
}

/** The outcomes of one step of a series. */
export interface StatsPoint extends OutcomeStats {
  /** When the step begins. */
  at: string;
}

const JOBS_A_READ = 20;
const MAX_POINTS = 200;
const STEPS = [MINUTE, 10 * MINUTE, HOUR, 6 * HOUR];

const TIME_OR_DURATION = 'a date and time with its year, or a duration such as "1h"';

// A larger number is more likely to be a Unix time.
const LONGEST_AGO = 3650 * DAY;

// No spelling of a date is made only of numbers and these units.
const DURATION = /^\s*(?:[\d.]+\s*(?:ms|[smhdw])\s*)+$/i;

export const statsQuery = is.strict({
  job: z.optional(z.preprocess((job) => (isJob(job) ? job.name : job), is.name)),
  since: z.optional(z.union([is.date, is.text, z.number()], is.expected(TIME_OR_DURATION))),
  step: z.optional(is.positiveDuration),
  limit: z.optional(is.wholeNumber(1, 1_000_000)),
  after: z.optional(
    z.object(
      { job: z.nullable(is.text), kind: is.oneOf(['job', 'command', 'http']) },
      is.expected("a job's statistics"),
    ),
  ),
});

export async function* scanStats(store: Store, query: StatsQuery): AsyncGenerator<JobStats, void> {
  const { job, since: asked, step, limit = Infinity, after } = is.parse(statsQuery, query);
  const { now, tiers, subjects } = await listStats(store, { job, after });
  const coarsest = tiers.at(-1) ?? tiers[0];
  const since = Math.max(instantOf(asked, now), now - coarsest.keepMs);
  const tier = tiers.find(({ keepMs }) => now - since <= keepMs) ?? coarsest;
  const stepMs = stepFor(step, tier, now - since);
  const span = { since: toIso(since), until: toIso(now), stepMs };

  let left = limit;
  for (const some of batches(subjects, JOBS_A_READ)) {
    const lists = await readTallies(store, some, tier, since);
    for (const [index, subject] of some.entries()) {
      const tallies = lists[index] ?? [];
      if (tallies.length === 0) continue;
      yield { ...subject, ...sumTallies(tallies), ...span, series: seriesOf(tallies, stepMs) };
      if (--left === 0) return;
    }
  }
}

export function instantOf(since: StatsQuery['since'], now: number): number {
  if (since === undefined) return 0;
  if (typeof since === 'number' && since > LONGEST_AGO)
    throw invalid('a number is how many milliseconds ago; give an instant as a Date', ['since']);
  if (typeof since === 'number') return now - within(['since'], () => is.parse(is.duration, since));
  if (typeof since === 'string' && DURATION.test(since))
    return now - within(['since'], () => parseDuration(since));
  if (typeof since === 'string' && !/\d{4}/.test(since))
    throw invalid(`expected ${TIME_OR_DURATION}, got ${quote(since)}`, ['since']);
  return readTime('since', since, loadZone('UTC'));
}

function stepFor(step: number | undefined, { name, bucketMs }: Tier, spanMs: number): number {
  if (step === undefined)
    return STEPS.find((ms) => ms >= bucketMs && spanMs <= MAX_POINTS * ms) ?? DAY;
  if (step % bucketMs === 0) return step;
  const expected = `expected a multiple of ${name}`;
  throw invalid(`${expected}, as statistics that far back are kept no more finely`, ['step']);
}

function seriesOf(tallies: Tally[], stepMs: number): StatsPoint[] {
  return [...groupBy(tallies, ([at]) => at - (at % stepMs))]
    .sort(([a], [b]) => a - b)
    .map(([at, own]) => ({ at: toIso(at), ...sumTallies(own) }));
}
