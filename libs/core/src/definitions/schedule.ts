import { z } from 'zod';
import { parseWritten, type PeriodInput, periods } from '../calendars/periods.js';
import { collect, InputError, invalid, type Problem, within } from '../errors.js';
import { Rule } from '../ticks/rule.js';
import { ticksAfter } from '../ticks/search.js';
import { jitterBounds, type Timing } from '../ticks/timetable.js';
import { DAY, SECOND } from '../time/duration.js';
import { standardTime } from '../time/spellings.js';
import { isJob, type Job } from './job.js';
import { optionFields, placementOf, type RunOptions } from './options.js';
import * as is from './schema.js';
import { type Work, type WorkFields, workFields, workOf } from './work.js';

/**
 * While a run is unfinished, its schedule's next tick starts anyway (`Allow`), waits (`Forbid`), is
 * skipped (`Skip`) or cancels that run (`Replace`).
 */
export type ConcurrencyPolicy = 'Allow' | 'Forbid' | 'Skip' | 'Replace';

interface TickPolicy {
  /** One extra run when the schedule is first created. */
  runOnStart?: boolean;
  /** While this is true, ticks are recorded as skipped. */
  suspend?: boolean;
  /** Which ticks run when several are due and unstarted. `latest` by default. */
  catchUp?: 'latest' | 'all';
  /** With `catchUp: all`, how many of the newest run. 1000 by default. */
  catchUpLimit?: number;
  /** A tick that no producer has seen this long after it was due is skipped. Waiting for a worker does not count. */
  catchUpWindowSeconds?: number;
  /** A tick that has not started this long after it was due is skipped. */
  startingDeadlineSeconds?: number;
  /** What a tick does while a run of its schedule is unfinished. `Forbid` by default. */
  concurrencyPolicy?: ConcurrencyPolicy;
}

/** A schedule as it is stored: checked, and holding only the fields that were given. */
export type Schedule = Timing &
  TickPolicy &
  RunOptions &
  Work & {
    /** Set for a one-off job, which is stored as a schedule with no rule and one start run. */
    oneOff?: true;
    /** The names of its upstreams. */
    after?: string[];
  };

/**
 * Work that runs once: a one-off job, or a window's `onOpen` or `onClose`. It has one of `job`,
 * `command` and `http`.
 */
export interface OneOffInput extends RunOptions, Omit<WorkFields, 'job'> {
  /** The job to run, by name or definition. */
  job?: string | Job;
  /** Nothing runs before this. */
  startAt?: string | Date;
}

/** A schedule as you write it: when it is due, what it runs, and with which options. */
export interface ScheduleInput
  extends
    Omit<
      Timing,
      | 'at'
      | 'anchorAt'
      | 'cron'
      | 'startAt'
      | 'endAt'
      | 'only'
      | 'except'
      | 'edge'
      | 'references'
      | 'cutoverAt'
    >,
    TickPolicy,
    OneOffInput {
  /** A cron expression of five fields, or six with seconds first. A list merges their ticks. */
  cron?: string | readonly string[];
  /** An instant, or a list of them. Text without an offset is read in `timeZone`. */
  at?: string | Date | readonly (string | Date)[];
  /** There are no ticks after this. A date alone includes that whole day. */
  endAt?: string | Date;
  /** An instant from which `every` is counted, in place of the schedule's creation. */
  anchorAt?: string | Date;
  /** A tick in none of these periods is excluded. */
  only?: readonly PeriodInput[];
  /** A tick in any of these periods is excluded. */
  except?: readonly PeriodInput[];
  /** The schedules that each tick waits for. It starts once the latest tick of each has succeeded. */
  after?: string | readonly string[];
}

// Stored year first, which is the one spelling that every release reads.
const instant = z.union(
  [is.rewritten(standardTime), is.date.transform((date) => date.toISOString())],
  is.expected('a date and time'),
);

const jitterBound = is
  .seconds('zero')
  .refine((seconds) => seconds <= 86_400, 'jitter is at most 86400 seconds');

const jitter = z.union(
  [
    jitterBound,
    is
      .strict({ min: z.optional(jitterBound), max: jitterBound })
      .refine(({ min = 0, max }) => min <= max, { path: ['min'], error: 'this is above "max"' }),
  ],
  is.expected('a number of seconds up to 86400, or { min, max }'),
);

// Moved ticks are staged days ahead, and several may land on one day.
const MAX_MOVED_PER_DAY = 24;

// Each tick that is waiting out its jitter is an open run.
const MAX_JITTERED = 1000;

// A run holds the result of each until it ends.
const MAX_UPSTREAMS = 50;

// Where ticks are sampled for those two limits, since zones' earlier rules say little about today's.
const SAMPLE_FROM = Date.UTC(2020, 0);

export const scheduleFields = is.strict({
  cron: z.optional(is.oneOrMore(is.text, 'a cron expression in quotes, such as "0 9 * * *"', 100)),
  every: z.optional(z.string(is.expected('a duration with units, such as 90s or 1h30m'))),
  anchorAt: z.optional(instant),
  at: z.optional(is.oneOrMore(instant, 'a date and time, such as 2027-03-01T09:00', 1000)),
  timeZone: z.optional(is.text.trim()),
  dst: z.optional(is.oneOf(['once', 'wall-clock'])),
  dayMatch: z.optional(is.oneOf(['any', 'all'])),
  startAt: z.optional(instant),
  endAt: z.optional(instant),
  only: z.optional(periods),
  except: z.optional(periods),
  onExcluded: z.optional(is.oneOf(['skip', 'previous', 'next'])),
  jitterSeconds: z.optional(jitter),
  runOnStart: z.optional(is.flag),
  suspend: z.optional(is.flag),
  catchUp: z.optional(is.oneOf(['latest', 'all'])),
  catchUpLimit: z.optional(is.wholeNumber(1, 10_000)),
  catchUpWindowSeconds: z.optional(is.seconds('positive')),
  startingDeadlineSeconds: z.optional(is.seconds('positive')),
  concurrencyPolicy: z.optional(is.oneOf(['Allow', 'Forbid', 'Skip', 'Replace'])),
  after: z.optional(is.oneOrMore(is.name, 'the name of a schedule', MAX_UPSTREAMS)),
  ...workFields,
  ...optionFields,
});

/** Checks one schedule, and throws an InputError whose paths start inside it. */
export function parseSchedule(name: string, input: unknown): Schedule {
  is.parse(is.name, name);
  const { after, ...given } = parseFields(scheduleFields, input);
  const problems: Problem[] = [];
  collect(problems, [], () => checkTiming(name, given));
  const work = collect(problems, [], () => workOf(given));
  if (!work || problems.length > 0) throw new InputError(problems);
  if (after === undefined) return { ...given, ...work };
  return { ...given, ...work, after: [...new Set([after].flat())] };
}

export const oneOffFields = is.strict({
  startAt: z.optional(instant),
  ...workFields,
  ...optionFields,
});

export function parseOneOff(name: string, input: unknown): Schedule {
  is.parse(is.name, name);
  const given = parseFields(oneOffFields, input);
  new Rule(given, { name, since: 0 });
  return { ...given, ...workOf(given), oneOff: true };
}

/** Checks a schedule for its ticks alone, so it need not say what to run. */
export function parseWhen(input: unknown, name = ''): Timing & TickPolicy {
  const given = parseFields(scheduleFields, input);
  checkTiming(name, given);
  return given;
}

function parseFields<Fields extends RunOptions>(schema: z.ZodType<Fields>, input: unknown): Fields {
  const job: unknown = (input as OneOffInput | null | undefined)?.job;
  if (!isJob(job)) return is.defined(is.parse(schema, input));
  const given = is.parse(schema, { ...(input as OneOffInput), job: job.name });
  return is.defined({ ...given, ...placementOf(given, job.options) });
}

function checkTiming(name: string, timing: Timing & TickPolicy): void {
  checkKind(timing);
  const rule = new Rule(timing, { name, since: 0 });
  for (const field of ['only', 'except'] as const) {
    for (const [index, period] of (timing[field] ?? []).entries()) {
      if (typeof period === 'string') within([field, index], () => parseWritten(period));
    }
  }
  const { onExcluded = 'skip' } = timing;
  const longest = jitterBounds(timing).max;
  const jittered = longest > MAX_JITTERED ? ticksAfter(rule, SAMPLE_FROM, MAX_JITTERED + 1) : [];
  if ((jittered[MAX_JITTERED] ?? Infinity) - (jittered[0] ?? 0) < longest * SECOND) {
    throw invalid(`this spans more than ${MAX_JITTERED} ticks; keep it below the interval`, [
      'jitterSeconds',
    ]);
  }
  if (onExcluded === 'skip') return;
  const ticks = ticksAfter(rule, SAMPLE_FROM, 100);
  if (ticks.some((at, index) => (ticks[index + MAX_MOVED_PER_DAY] ?? Infinity) - at < DAY)) {
    throw invalid(
      `only a rule with at most ${MAX_MOVED_PER_DAY} ticks a day can move them; use "skip"`,
      ['onExcluded'],
    );
  }
}

function checkKind({ cron, every, at, runOnStart }: Timing & TickPolicy): void {
  const [first, second] = Object.keys(is.defined({ cron, every, at }));
  if (first !== undefined && second !== undefined) {
    throw invalid(`"${first}" and "${second}" are both set; keep one of them`, [second]);
  }
  if (first === undefined && !runOnStart) {
    throw invalid('nothing says when to run; set "cron", "every" or "at"');
  }
}

/** How many due, unstarted ticks a schedule keeps; older ones are superseded. */
export function catchUpCount({ catchUp, catchUpLimit = 1000 }: TickPolicy): number {
  return catchUp === 'all' ? catchUpLimit : 1;
}
