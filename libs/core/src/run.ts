import type { WorkKind } from './definitions/work.js';

export const RUN_STATES = [
  'scheduled',
  'waiting',
  'running',
  'succeeded',
  'failed',
  'skipped',
  'cancelled',
] as const;

export type RunState = (typeof RUN_STATES)[number];

export type WaitReason =
  'HandlerNotFound' | 'NotAllowed' | 'Unschedulable' | 'AlreadyActive' | 'Backoff';
export type FailReason =
  'DeadlineExceeded' | 'BackoffLimitExceeded' | 'FailurePolicy' | 'InvalidPayload' | 'Damaged';
export type SkipReason =
  | 'Excluded'
  | 'SkippedByOperator'
  | 'Superseded'
  | 'StartingDeadlineExceeded'
  | 'AlreadyActive'
  | 'Suspended'
  | 'AlreadyFired';
export type CancelReason = 'Cancelled' | 'Replaced';
export type RunReason = WaitReason | FailReason | SkipReason | CancelReason;

/** Why an attempt was told to stop. `RunFailed` means that another completion failed the run. */
export type StopCause =
  | 'DeadlineExceeded'
  | 'Timeout'
  | 'OOMKilled'
  | 'WorkerLost'
  | 'Shutdown'
  | 'RunFailed'
  | CancelReason;

/** Why an attempt did not succeed. `Shutdown` does not count as a failure. */
export type AttemptCause = 'Error' | 'ExitCode' | 'HttpStatus' | 'InvalidPayload' | StopCause;

export interface Attempt {
  /** Starts at 1, and counts through all of the run's completions. */
  attempt: number;
  index: number | null;
  worker: string;
  startedAt: string;
  /** When its work had really ended, which may be after the run's own `finishedAt`. */
  finishedAt: string | null;
  /** Null while the attempt runs, and when it succeeded. */
  cause: AttemptCause | null;
  error: string | null;
  exitCode: number | null;
  httpStatus: number | null;
  result: unknown;
}

/** One line of an attempt's output. */
export interface LogLine {
  attempt: number;
  /** Starts at 1. A gap means that lines were dropped to stay within the cap. */
  line: number;
  at: string;
  /** The stream it was written to, or the level it was logged at. */
  source: 'stdout' | 'stderr' | 'debug' | 'info' | 'warn' | 'error';
  text: string;
}

/** One entry in the ledger. Times are ISO strings in UTC, and what does not apply is null. */
export interface Run {
  id: string;
  schedule: string | null;
  kind: WorkKind;
  job: string | null;
  scheduledAt: string;
  /** Later or earlier than `scheduledAt` if the tick was jittered, moved or postponed. */
  dueAt: string;
  state: RunState;
  reason: RunReason | null;
  attempts: number;
  startedAt: string | null;
  finishedAt: string | null;
  /** For skipped ticks, the last tick of the stretch that starts at `scheduledAt`. */
  until: string | null;
  /** For skipped ticks, how many. Null where counting would be slow. */
  count: number | null;
  idempotencyKey: string;
  /** The run that this one retries, or the tick that it backfills. */
  retryOf: string | null;
  /** Null unless the run needs more than one. */
  completions: { succeeded: number; needed: number } | null;
  queue: string;
  labels: Record<string, string>;
  payload: unknown;
  /** What the latest successful attempt returned. */
  result: unknown;
  /** What the handler last passed to `progress`. */
  progress: unknown;
  /** The latest 100 attempts, oldest first. */
  attemptHistory: Attempt[];
}

/** A run's change of state or reason, as told to subscribers. */
export interface RunEvent extends Pick<
  Run,
  'id' | 'schedule' | 'job' | 'state' | 'reason' | 'attempts'
> {
  at: string;
}

/** Only a tick's own run has an id that ends in a hyphen and digits. */
export function isTickId(id: string): boolean {
  return /-\d+$/.test(id);
}
