import {
  type Attempt,
  type AttemptCause,
  describeWork,
  type Run,
  type RunReason,
  toIso,
  type UpstreamTick,
  type WorkKind,
} from '#core';
import { listOf } from './scripts/lua-list.js';
import type { RunView } from './scripts/runs.js';
import type { StoredUpstream } from './scripts/upstreams.js';
import { decodeJson, decodeRecord } from './stored-json.js';
import { decodeWork } from './template.js';

/** A run as the scripts store it: times in milliseconds, and no nulls. */
interface RunRecord {
  id: string;
  schedule?: string;
  job?: string;
  kind?: WorkKind;
  queue: string;
  group?: string;
  labels?: Record<string, string>;
  scheduledAt: number;
  dueAt?: number;
  reason?: RunReason;
  attempts: number;
  startedAt?: number;
  finishedAt?: number;
  /** `until` is a keyword in Lua. */
  through?: number;
  count?: number;
  progress?: string;
  /** JSON. Large work comes apart. */
  work?: string;
  /** The first attempt. Later ones come apart. */
  first?: AttemptRecord;
  /** The first run of its retry chain, if there has been a retry. */
  origin?: string;
  retryOf?: string;
  retriedBy?: string;
  parent?: string;
  upstreams?: StoredUpstream[];
  completions?: { succeeded: number; needed: number };
}

interface AttemptRecord {
  attempt: number;
  index?: number;
  worker: string;
  startedAt: number;
  finishedAt?: number;
  cause?: AttemptCause;
  error?: string;
  step?: string;
  exitCode?: number;
  httpStatus?: number;
  result?: string;
}

export function toRun(stored: RunView): Run {
  const record = JSON.parse(stored.record) as RunRecord;
  const attemptHistory = [
    record.first ?? [],
    listOf(stored.attempts).map(decodeRecord).filter(isAttempt),
  ]
    .flat()
    .map(toAttempt)
    .sort((a, b) => a.attempt - b.attempt);
  const json = record.work ?? stored.work;
  const work = json === undefined ? undefined : decodeWork(json);
  const { id, scheduledAt, dueAt = scheduledAt, attempts } = record;
  return {
    id,
    schedule: record.schedule ?? null,
    kind: record.kind ?? 'job',
    job: record.job ?? null,
    work: work ? describeWork(work) : null,
    scheduledAt: toIso(scheduledAt),
    dueAt: toIso(dueAt),
    state: stored.state,
    reason: stored.held?.reason ?? record.reason ?? null,
    attempts,
    startedAt: timeOrNull(record.startedAt),
    finishedAt: timeOrNull(record.finishedAt),
    until: timeOrNull(record.through),
    count: record.count ?? null,
    idempotencyKey: record.origin ?? id,
    retryOf: record.retryOf ?? null,
    retriedBy: record.retriedBy ?? null,
    parent: record.parent ?? null,
    completions: record.completions ?? null,
    upstreams: record.upstreams?.map(toUpstream) ?? [],
    queue: record.queue,
    group: record.group ?? null,
    labels: record.labels ?? {},
    payload: (work && 'payload' in work ? work.payload : null) ?? null,
    result:
      attemptHistory.findLast(({ finishedAt, cause }) => finishedAt && !cause)?.result ?? null,
    progress: valueOrNull(record.progress),
    attemptHistory,
  };
}

function toUpstream({ name, at, id, state = 'pending', reason }: StoredUpstream): UpstreamTick {
  return {
    schedule: name,
    scheduledAt: timeOrNull(at),
    id: id ?? null,
    state,
    reason: reason ?? null,
  };
}

function isAttempt(entry: object | undefined): entry is AttemptRecord {
  return entry !== undefined && 'startedAt' in entry;
}

function toAttempt(attempt: AttemptRecord): Attempt {
  return {
    attempt: attempt.attempt,
    index: attempt.index ?? null,
    worker: attempt.worker,
    startedAt: toIso(attempt.startedAt),
    finishedAt: timeOrNull(attempt.finishedAt),
    cause: attempt.cause ?? null,
    error: attempt.error ?? null,
    step: attempt.step ?? null,
    exitCode: attempt.exitCode ?? null,
    httpStatus: attempt.httpStatus ?? null,
    result: valueOrNull(attempt.result),
  };
}

export function timeOrNull(instant: number | undefined): string | null {
  return instant === undefined ? null : toIso(instant);
}

function valueOrNull(json: string | undefined): unknown {
  return decodeJson(json) ?? null;
}
