import {
  type AttemptCause,
  type JobWork,
  type Run,
  type RunReason,
  type RunState,
  toIso,
} from '#core';

/** A run as the scripts store it: times in milliseconds, and no nulls. */
interface RunRecord {
  id: string;
  schedule?: string;
  job?: string;
  queue: string;
  labels?: Record<string, string>;
  scheduledAt: number;
  state: Exclude<RunState, 'scheduled'>;
  reason?: RunReason;
  attempts: number;
  startedAt?: number;
  finishedAt?: number;
  /** `until` is a keyword in Lua. */
  through?: number;
  count?: number;
  result?: string;
  progress?: string;
  history?: {
    attempt: number;
    worker: string;
    startedAt: number;
    finishedAt?: number;
    cause?: AttemptCause;
    error?: string;
    exitCode?: number;
  }[];
}

export function toRun(json: string, work: string | undefined, now: number): Run {
  const record = JSON.parse(json) as RunRecord;
  const { id, state, scheduledAt, attempts } = record;
  return {
    id,
    schedule: record.schedule ?? null,
    job: record.job ?? null,
    scheduledAt: toIso(scheduledAt),
    // Nothing is written when a run falls due, so the clock tells these two states apart.
    state: state === 'waiting' && attempts === 0 && scheduledAt > now ? 'scheduled' : state,
    reason: record.reason ?? null,
    attempts,
    startedAt: timeOrNull(record.startedAt),
    finishedAt: timeOrNull(record.finishedAt),
    until: timeOrNull(record.through),
    count: record.count ?? null,
    idempotencyKey: id,
    queue: record.queue,
    labels: record.labels ?? {},
    payload: (valueOrNull(work) as JobWork | null)?.payload ?? null,
    result: valueOrNull(record.result),
    progress: valueOrNull(record.progress),
    attemptHistory: (record.history ?? []).map((attempt) => ({
      attempt: attempt.attempt,
      worker: attempt.worker,
      startedAt: toIso(attempt.startedAt),
      finishedAt: timeOrNull(attempt.finishedAt),
      cause: attempt.cause ?? null,
      error: attempt.error ?? null,
      exitCode: attempt.exitCode ?? null,
    })),
  };
}

export function timeOrNull(instant: number | undefined): string | null {
  return instant === undefined ? null : toIso(instant);
}

function valueOrNull(json: string | undefined): unknown {
  return json === undefined ? null : JSON.parse(json);
}
