import { z } from 'zod';
import { collect, InputError, invalid, type Problem } from '../errors.js';
import { Rule, type When } from '../ticks/rule.js';
import { isJob, type Job } from './job.js';
import { optionFields, placementOf, type RunOptions } from './options.js';
import * as is from './schema.js';
import { type Work, type WorkFields, workFields, workOf } from './work.js';

export type ConcurrencyPolicy = 'Allow' | 'Forbid' | 'Skip' | 'Replace';

interface TickPolicy {
  /** One extra run when the schedule is first created. */
  runOnStart?: boolean;
  /** Ticks are recorded as skipped. */
  suspend?: boolean;
  /** Which ticks run when several are due and unstarted. `latest` by default. */
  catchUp?: 'latest' | 'all';
  /** With `catchUp: all`, how many of the newest run. 1000 by default. */
  catchUpLimit?: number;
  /** A tick that has not started this long after it was due is skipped. */
  startingDeadlineSeconds?: number;
  /** `Forbid` by default. */
  concurrencyPolicy?: ConcurrencyPolicy;
}

/** A checked definition, holding only what was given. This is what is stored. */
export type Schedule = When &
  TickPolicy &
  RunOptions &
  Work & {
    /** A one-off job is stored as a schedule with no rule, whose start run is the job. */
    oneOff?: true;
  };

/** A one-off job as users write it. */
export interface OneOffInput extends RunOptions, Omit<WorkFields, 'job'> {
  job?: string | Job;
}

/** A schedule as users write it. */
export interface ScheduleInput extends Omit<When, 'at' | 'cron'>, TickPolicy, OneOffInput {
  cron?: string | readonly string[];
  at?: string | Date | readonly (string | Date)[];
}

const instant = z.union(
  [is.text, is.date.transform((date) => date.toISOString())],
  is.expected('a date and time'),
);

const fields = is.strict({
  cron: z.optional(is.oneOrMore(is.text, 'a cron expression in quotes, such as "0 9 * * *"', 100)),
  every: z.optional(z.string(is.expected('a duration with units, such as 90s or 1h30m'))),
  at: z.optional(is.oneOrMore(instant, 'a date and time, such as 2027-03-01T09:00', 1000)),
  timeZone: z.optional(is.text.trim()),
  dst: z.optional(is.oneOf(['once', 'wall-clock'])),
  dayMatch: z.optional(is.oneOf(['any', 'all'])),
  runOnStart: z.optional(is.flag),
  suspend: z.optional(is.flag),
  catchUp: z.optional(is.oneOf(['latest', 'all'])),
  catchUpLimit: z.optional(is.wholeNumber(1, 10_000)),
  startingDeadlineSeconds: z.optional(is.seconds('positive')),
  concurrencyPolicy: z.optional(is.oneOf(['Allow', 'Forbid', 'Skip', 'Replace'])),
  ...workFields,
  ...optionFields,
});

/** Checks one schedule, and throws an InputError whose paths start inside it. */
export function parseSchedule(name: string, input: unknown): Schedule {
  is.parse(is.name, name);
  const given = parseFields(fields, input);
  const problems: Problem[] = [];
  collect(problems, [], () => {
    checkKind(given);
    return new Rule(given, { name, since: 0 });
  });
  const work = collect(problems, [], () => workOf(given));
  if (!work || problems.length > 0) throw new InputError(problems);
  return { ...given, ...work };
}

const oneOffFields = is.strict({ ...workFields, ...optionFields });

export function parseOneOff(name: string, input: unknown): Schedule {
  is.parse(is.name, name);
  const given = parseFields(oneOffFields, input);
  return { ...given, ...workOf(given), oneOff: true };
}

/** Checks a schedule for its ticks alone, so it need not say what to run. */
export function parseWhen(input: unknown): When & TickPolicy {
  const given = parseFields(fields, input);
  checkKind(given);
  return given;
}

function parseFields<Fields extends RunOptions>(schema: z.ZodType<Fields>, input: unknown): Fields {
  const job: unknown = (input as OneOffInput | null | undefined)?.job;
  if (!isJob(job)) return is.defined(is.parse(schema, input));
  const given = is.parse(schema, { ...(input as OneOffInput), job: job.name });
  return is.defined({ ...given, ...placementOf(given, job.options) });
}

function checkKind({ cron, every, at, runOnStart }: When & TickPolicy): void {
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

/** What is valid but probably not what the author meant. */
export function noticesFor(name: string, schedule: Schedule, now: number): Problem[] {
  const notices: Problem[] = [];
  const neverFires = (when: When): boolean =>
    !new Rule({ ...schedule, ...when }, { name, since: now }).next(now);

  for (const cron of [schedule.cron ?? []].flat().filter((one) => neverFires({ cron: one }))) {
    notices.push({ path: ['cron'], message: `"${cron}" never matches, so it yields no ticks` });
  }
  if (schedule.at !== undefined && neverFires({})) {
    notices.push({ path: ['at'], message: 'this is in the past, so it yields no more ticks' });
  }
  if (schedule.catchUpLimit !== undefined && schedule.catchUp !== 'all') {
    notices.push({ path: ['catchUpLimit'], message: 'this has no effect without "catchUp: all"' });
  }
  if (!('job' in schedule) && schedule.isolation !== undefined) {
    notices.push({ path: ['isolation'], message: 'this has no effect without "job"' });
  }
  return notices;
}
