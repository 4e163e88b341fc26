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

/** A run is `scheduled` until it is due, then `waiting` or `running`. The other four states are final. */
export type RunState = (typeof RUN_STATES)[number];

/** Why a run is `waiting`, when it is not simply in the queue. */
export type WaitReason =
  | 'HandlerNotFound'
  | 'NotAllowed'
  | 'Unschedulable'
  | 'AlreadyActive'
  | 'WaitingForUpstream'
  | 'Backoff'
  | 'RetryAfter'
  | 'Sleeping'
  | 'WaitingForMessage'
  | 'WaitingForChildren'
  | HeldReason;
export const HELD_REASONS = ['GroupLimit', 'RateLimited', 'GroupPaused', 'QueuePaused'] as const;
/** A limit or a pause of its group or its queue keeps a run from starting. */
export type HeldReason = (typeof HELD_REASONS)[number];
export type FailReason =
  'DeadlineExceeded' | 'BackoffLimitExceeded' | 'FailurePolicy' | 'InvalidPayload' | 'Damaged';
export type SkipReason =
  | 'Excluded'
  | 'SkippedByOperator'
  | 'Superseded'
  | 'StartingDeadlineExceeded'
  | 'AlreadyActive'
  | 'Suspended'
  | 'UpstreamFailed'
  | 'AlreadyFired';
export type CancelReason = 'Cancelled' | 'Replaced';
/** Why a run waits, failed, was skipped or was cancelled. */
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

/** Why an attempt did not succeed. `RetryAfter`, `Suspended` and `Shutdown` do not count as failures. */
export type AttemptCause =
  'Error' | 'ExitCode' | 'HttpStatus' | 'InvalidPayload' | 'RetryAfter' | 'Suspended' | StopCause;

/** One try within a run. */
export interface Attempt {
  /** Its number. This starts at 1, and counts through all of the run's completions. */
  attempt: number;
  /** Which completion it is for, from 0. Null unless `completionMode` is `Indexed`. */
  index: number | null;
  /** The id of the worker that made it. */
  worker: string;
  /** When it began. */
  startedAt: string;
  /** When its work had really ended, which may be after the run's own `finishedAt`. */
  finishedAt: string | null;
  /** Why it did not succeed. Null while it runs, and when it succeeded. */
  cause: AttemptCause | null;
  /** What went wrong, with inner errors, in up to 4 KiB. */
  error: string | null;
  /** The step that it is in, or that it failed in. */
  step: string | null;
  /** The exit code of its process. */
  exitCode: number | null;
  /** The status of the reply to an HTTP call. */
  httpStatus: number | null;
  /** What it returned. */
  result: unknown;
}

/** One line of an attempt's output. */
export interface LogLine {
  /** The number of the attempt that wrote it. */
  attempt: number;
  /** Its number, from 1. A gap means that lines were dropped to stay within the size limit. */
  line: number;
  /** When it was written. */
  at: string;
  /** The stream it was written to, or the level it was logged at. */
  source: 'stdout' | 'stderr' | 'debug' | 'info' | 'warn' | 'error';
  /** The line itself. */
  text: string;
}

/**
 * What a run has heard of an upstream's tick. It is `pending` until that has an outcome, `missing`
 * if there was no such tick, and `unknown` if it has no success and has left history.
 */
export type UpstreamState =
  'pending' | 'succeeded' | 'failed' | 'skipped' | 'cancelled' | 'missing' | 'unknown';

/** The tick of an upstream that a run waits for, or did. */
export interface UpstreamTick {
  /** The name of the upstream. */
  schedule: string;
  /** The tick's nominal time. Null until the run is due, and if there is no such tick. */
  scheduledAt: string | null;
  /** The id of the run that does or did the tick's work, which may be a retry or a backfill. */
  id: string | null;
  /** What had become of that work when this run last heard. */
  state: UpstreamState;
  /** Why it did not succeed. */
  reason: RunReason | null;
}

/** One entry in the ledger. Times are ISO strings in UTC, and what does not apply is null. */
export interface Run {
  /** For a tick, `<schedule>-<Unix seconds of the tick>`. Other ids are opaque. */
  id: string;
  /** The name of its schedule. Null for an enqueued run. */
  schedule: string | null;
  /** What kind of work it does. */
  kind: WorkKind;
  /** The name of its job. Null for a command or an HTTP call. */
  job: string | null;
  /** Its job, its command line, or the method and URL of its HTTP call. Null for a skipped tick. */
  work: string | null;
  /** The tick's nominal time, or when an enqueued run was due. */
  scheduledAt: string;
  /** When it is due. This differs from `scheduledAt` if the tick was jittered, moved or postponed. */
  dueAt: string;
  /** Where it is in its life. */
  state: RunState;
  /** Why it waits, or why it did not succeed. */
  reason: RunReason | null;
  /** How many attempts have started. */
  attempts: number;
  /** When its first attempt began. */
  startedAt: string | null;
  /** When it got its outcome. */
  finishedAt: string | null;
  /** For skipped ticks, the last tick of the stretch that starts at `scheduledAt`. */
  until: string | null;
  /** For skipped ticks, how many. Null where counting would be slow. */
  count: number | null;
  /** The same for a run and all its retries. */
  idempotencyKey: string;
  /** The run that this one retries, or the tick that it backfills. */
  retryOf: string | null;
  /** The id of its latest retry, if it has been retried. */
  retriedBy: string | null;
  /** The id of the run whose child it is. */
  parent: string | null;
  /** How many attempts have succeeded, and how many must. Null unless the run needs more than one. */
  completions: { succeeded: number; needed: number } | null;
  /** One entry for each name in its schedule's `after`. For a stretch of skips, those of the first tick. */
  upstreams: UpstreamTick[];
  /** The name of its queue. */
  queue: string;
  /** The name of its group in that queue, if it has one. */
  group: string | null;
  /** The labels of its schedule or its `enqueue`. */
  labels: Record<string, string>;
  /** The payload that it was given. */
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
  /** When the change happened. */
  at: string;
}

/** Only a tick's own run has an id that ends in a hyphen and digits. */
export function isTickId(id: string): boolean {
  return /-\d+$/.test(id);
}
