import {
  type Amounts,
  type AttemptCause,
  type FailureAction,
  type FailurePolicy,
  type RunReason,
  type RunState,
  type StopCause,
  type StoredPolicy,
  type Template,
  type Work,
  type WorkKind,
} from '#core';
import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';
import { encodeTemplate } from './template.js';

/** What a worker can do. It does not change while the worker lives. */
export interface WorkerProfile {
  id: string;
  leaseMs: number;
  queues: string[];
  /** The jobs it has handlers for, each with the policy from its definition. */
  jobs: Map<string, StoredPolicy>;
  allowed: Exclude<WorkKind, 'job'>[];
  capacity?: Amounts;
  /** Whether it can run a handler in a process of its own. */
  isolates?: boolean;
}

/** A worker's hold on one delivered job. The token becomes the lease's, if an attempt starts. */
export interface Hold {
  ticket: string;
  token: string;
}

export interface Delivery extends Hold {
  /** Set for a job that a plain BullMQ `Queue` added. */
  foreign?: Template;
  /** Set once a process has been started for it. */
  warmed?: boolean;
}

/** Leave to start an attempt. */
export interface Grant {
  verdict: 'start';
  id: string;
  idempotencyKey: string;
  schedule?: string;
  scheduledAt: number;
  queue: string;
  /** For a run's first attempt: how long after it was due. */
  lateMs?: number;
  /** The W3C `traceparent` of whoever enqueued it. */
  trace?: string;
  lastSuccess?: number;
  attempt: number;
  index?: number;
  work: Work;
  /** What is left of `activeDeadlineSeconds`. */
  deadlineMs?: number;
  timeoutMs?: number;
  graceMs: number;
  failurePolicy?: FailurePolicy;
  requests: Amounts;
  memoryLimit?: number;
  isolated: boolean;
}

/** What becomes of the BullMQ job. A wait without `ms` lasts until the job is called back. */
export type Disposition =
  | { verdict: 'wait'; ms?: number }
  | { verdict: 'done'; run?: { id: string; state: RunState; reason?: RunReason } };

export const PUT_BACK: Disposition = { verdict: 'wait', ms: 0 };

export type Verdict = Grant | Disposition | { verdict: 'warm' };

/** New lines of an attempt's output, and the first line that is still to be kept. */
export interface OutputUpdate {
  lines: { number: number; json: string }[];
  keepFrom: number;
}

/** How an attempt ended. One without a cause succeeded. `result` and `progress` are JSON. */
export interface Report {
  cause?: AttemptCause;
  action?: FailureAction;
  error?: string;
  exitCode?: number;
  httpStatus?: number;
  result?: string;
  /** The handler returned something that cannot be kept. */
  resultDropped?: true;
  progress?: string;
  output?: OutputUpdate;
}

export interface Pulse extends Hold, Pick<Report, 'progress' | 'output'> {
  stopping?: StopCause;
}

export async function admit(
  partition: Partition,
  worker: WorkerProfile,
  deliveries: Delivery[],
  { free, processes }: { free: Amounts; processes: number } = { free: {}, processes: 0 },
): Promise<Verdict[]> {
  type Encoded =
    | Exclude<Verdict, Grant>
    | (Omit<Grant, 'work' | 'failurePolicy'> & { work: string; failurePolicy?: string });
  const { result } = await partition.call<Encoded[]>('admit', {
    worker: encodeWorker(worker),
    free,
    processes,
    deliveries: deliveries.map(({ ticket, token, warmed, foreign }) => ({
      ticket,
      token,
      warmed,
      foreign: foreign && { id: partition.newRunId(), template: encodeTemplate(foreign) },
    })),
  });
  return result.map((verdict) => {
    if (verdict.verdict !== 'start') return verdict;
    const { work, failurePolicy: rules } = verdict;
    const failurePolicy = rules === undefined ? undefined : (JSON.parse(rules) as FailurePolicy);
    return Object.assign(verdict, { work: JSON.parse(work) as Work, failurePolicy });
  });
}

export async function finish(
  partition: Partition,
  reports: (Hold & Report)[],
): Promise<Disposition[]> {
  return (await partition.call<Disposition[]>('finish', { reports })).result;
}

/** `offer` is what more the worker can take, and is absent once it takes no more. */
export async function heartbeat(
  partition: Partition,
  worker: WorkerProfile,
  attempts: Pulse[],
  offer?: { room: { queue: string; slots: number }[]; free: Amounts },
): Promise<{ standings: ('held' | StopCause)[]; called: string[] }> {
  const { now, result } = await partition.call<{
    standings: LuaList<'held' | StopCause>;
    called: LuaList<string>;
    overdue: LuaList<string>;
  }>('heartbeat', { worker: encodeWorker(worker), attempts, ...offer, clock: Date.now() });
  await partition.repair(
    listOf(result.overdue).map((ticket) => ({ action: 'promote', ticket })),
    now,
  );
  return { standings: listOf(result.standings), called: listOf(result.called) };
}

function encodeWorker({ jobs, allowed, ...worker }: WorkerProfile): object {
  const can = [
    ...[...jobs].map(([job, policy]) => [`job:${job}`, policy] as const),
    ...allowed.map((kind) => [kind, {}] as const),
  ];
  return { ...worker, can: Object.fromEntries(can) };
}
