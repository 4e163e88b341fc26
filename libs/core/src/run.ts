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

export type WaitReason = 'HandlerNotFound' | 'NotAllowed' | 'AlreadyActive' | 'Backoff';
export type FailReason = 'DeadlineExceeded' | 'BackoffLimitExceeded' | 'InvalidPayload';
export type SkipReason = 'Superseded' | 'StartingDeadlineExceeded' | 'Suspended' | 'AlreadyFired';
export type RunReason = WaitReason | FailReason | SkipReason | 'Cancelled';

/** Why an attempt did not succeed. `Shutdown` is the one cause that is not a failure. */
export type AttemptCause =
  'Error' | 'ExitCode' | 'InvalidPayload' | 'DeadlineExceeded' | 'WorkerLost' | 'Shutdown';

export interface Attempt {
  /** Starts at 1. */
  attempt: number;
  worker: string;
  startedAt: string;
  finishedAt: string | null;
  /** Null while the attempt runs, and when it succeeded. */
  cause: AttemptCause | null;
  error: string | null;
  exitCode: number | null;
}

/** One entry in the ledger. Times are ISO strings in UTC, and what does not apply is null. */
export interface Run {
  id: string;
  schedule: string | null;
  job: string | null;
  scheduledAt: string;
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
  queue: string;
  labels: Record<string, string>;
  payload: unknown;
  /** What the handler returned. */
  result: unknown;
  /** What the handler last passed to `progress`. */
  progress: unknown;
  /** The latest 20 attempts, oldest first. */
  attemptHistory: Attempt[];
}
