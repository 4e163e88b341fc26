import { type Job, toJob } from '#core';

type Log = ((message: string, fields?: object) => void) &
  ((fields: object, message?: string) => void);

/** Call it to log at `info`, or pick a level. Lines go to the worker's log and stay with the attempt. */
export type RunLog = Log & Record<'debug' | 'info' | 'warn' | 'error', Log>;

/** What a handler is given for one attempt. */
export interface RunContext<Payload = unknown> {
  /** The run's id. */
  id: string;
  /** The name of the job. */
  job: string;
  /** The same on every attempt and retry. Pass it to whatever must not happen twice. */
  idempotencyKey: string;
  /** What was enqueued, as the job's schema has read it. */
  payload: Payload;
  /** The name of the run's schedule, or null if it was enqueued. */
  schedule: string | null;
  /** The tick's nominal time, however late the run is. */
  scheduledAt: Date;
  /** The latest `scheduledAt` of this schedule's successful runs. */
  lastSuccessfulScheduledAt: Date | null;
  /** Starts at 1. */
  attempt: number;
  /** Null unless the run has indexed completions. */
  index: number | null;
  /** Aborted when the attempt must stop. `signal.reason.code` is the cause. */
  signal: AbortSignal;
  /** Writes a line that stays with the attempt. */
  log: RunLog;
  /** Shows a small JSON value on the run. */
  progress: (value: unknown) => void;
}

export type HandlerFunction<Payload = unknown> = (run: RunContext<Payload>) => unknown;

/** A job and the function that does it. */
export interface Handler {
  readonly job: Job;
  readonly run: HandlerFunction<never>;
}

/** A list of `handle(...)`, or a plain object of job name to function. */
export type Handlers =
  | readonly Handler[]
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each function types its own payload
  | Readonly<Record<string, HandlerFunction<any>>>;

/** Pairs a job with its function, whose payload then has the job's type. */
export function handle<Payload = unknown>(
  job: Job<unknown, Payload> | string,
  run: HandlerFunction<Payload>,
): Handler {
  return { job: toJob(job), run };
}
