import { type Job, toJob } from '#core';
import type { StepMethods } from './steps/methods.js';

type Log = ((message: string, fields?: object) => void) &
  ((fields: object, message?: string) => void);

/** Call it to log at `info`, or pick a level. Lines go to the worker's log and stay with the attempt. */
export type RunLog = Log & Record<'debug' | 'info' | 'warn' | 'error', Log>;

/** The successful run of the upstream's tick that a run has waited for. */
export interface UpstreamRun {
  /** The id of that run, which may be a retry or a backfill. */
  id: string;
  /** The nominal time of the upstream's tick. */
  scheduledAt: Date;
  /** What it returned. Null if that was nothing, or is no longer kept. */
  result: unknown;
}

/** What a handler is given for one attempt. */
export interface RunContext<Payload = unknown> extends StepMethods {
  /** The run's id. */
  id: string;
  /** The name of the job. */
  job: string;
  /** The same on every attempt and retry. Pass it to whatever must not happen twice. */
  idempotencyKey: string;
  /** The run's payload, as the job's schema has parsed it. */
  payload: Payload;
  /** The name of the run's schedule. Null for an enqueued run. */
  schedule: string | null;
  /** The name of the run's group, if it has one. */
  group: string | null;
  /** The id of the run whose child this one is, if it is one. */
  parent: string | null;
  /** The tick's nominal time, however late the run is. */
  scheduledAt: Date;
  /** The latest `scheduledAt` of this schedule's successful runs. */
  lastSuccessfulScheduledAt: Date | null;
  /** By the names in the schedule's `after`. It is empty for a run that is no tick, such as a trigger. */
  upstream: Readonly<Record<string, UpstreamRun>>;
  /** The number of this attempt, starting at 1. */
  attempt: number;
  /** Which completion this attempt is for, from 0. Null unless `completionMode` is `Indexed`. */
  index: number | null;
  /** Aborted when the attempt must stop. `signal.reason.code` is the cause. */
  signal: AbortSignal;
  /** For middleware: after `next`, whether the handler has suspended to wait, and has not finished. */
  suspended: boolean;
  /** Writes a line to the worker's log and to the attempt's output. */
  log: RunLog;
  /** Shows a small JSON value on the run. */
  progress: (value: unknown) => void;
}

/** Makes one attempt. What it returns is the run's result, and throwing fails the attempt. */
export type HandlerFunction<Payload = unknown> = (run: RunContext<Payload>) => unknown;

/** A job and the function that does it. */
export interface Handler {
  /** The job that it handles. */
  readonly job: Job;
  /** The function that is called for each attempt. */
  readonly run: HandlerFunction<never>;
}

/** A list of `handle(...)`, or a plain object of job name to function. */
export type Handlers =
  | readonly Handler[]
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each function types its own payload
  | Readonly<Record<string, HandlerFunction<any>>>;

/** Pairs a job with the function that does it, for a worker's `handlers`. */
export function handle<Payload = unknown>(
  job: Job<unknown, Payload> | string,
  run: HandlerFunction<Payload>,
): Handler {
  return { job: toJob(job), run };
}
