import {
  type AttemptCause,
  type RunPolicy,
  type RunReason,
  type RunState,
  type Template,
  type Work,
} from '#core';
import { listOf, type LuaList } from './scripts.js';
import type { Store } from './store.js';
import { encodeTemplate, newRunId } from './template.js';

export interface WorkerProfile {
  id: string;
  leaseMs: number;
  /** The jobs it has handlers for, each with the policy from its definition. */
  jobs: Map<string, RunPolicy>;
  commands: boolean;
}

/** A worker's hold on one delivered job. The token becomes the lease's, if an attempt starts. */
export interface Hold {
  ticket: string;
  token: string;
}

export interface Delivery extends Hold {
  /** Set for a job that a plain BullMQ `Queue` added. */
  foreign?: Template;
}

/** Leave to start an attempt. */
export interface Grant {
  verdict: 'start';
  id: string;
  schedule?: string;
  scheduledAt: number;
  lastSuccess?: number;
  attempt: number;
  work: Work;
  /** What is left of `activeDeadlineSeconds`. */
  deadlineMs?: number;
  graceMs: number;
}

/** What becomes of the BullMQ job. A wait without `ms` lasts until the job is called back. */
export type Disposition =
  | { verdict: 'wait'; ms?: number }
  | { verdict: 'done'; run?: { id: string; state: RunState; reason?: RunReason } };

/** How an attempt ended. One without a cause succeeded. `result` and `progress` are JSON. */
export interface Report {
  cause?: AttemptCause;
  error?: string;
  exitCode?: number;
  result?: string;
  progress?: string;
}

export interface Pulse extends Hold {
  stopping?: AttemptCause;
  progress?: string;
}

export type Standing = 'held' | 'lost' | 'closed';

export async function admit(
  store: Store,
  worker: WorkerProfile,
  deliveries: Delivery[],
): Promise<(Grant | Disposition)[]> {
  type Encoded = Disposition | (Omit<Grant, 'work'> & { work: string });
  const { result } = await store.call<Encoded[]>('admit', {
    worker: encodeWorker(worker),
    deliveries: deliveries.map(({ foreign, ...hold }) => ({
      ...hold,
      foreign: foreign && { id: newRunId(), template: encodeTemplate(foreign) },
    })),
  });
  return result.map((one) =>
    one.verdict === 'start' ? { ...one, work: JSON.parse(one.work) as Work } : one,
  );
}

export async function finish(store: Store, reports: (Hold & Report)[]): Promise<Disposition[]> {
  return (await store.call<Disposition[]>('finish', { reports })).result;
}

/** `queues` are those on which the worker has room for more. */
export async function heartbeat(
  store: Store,
  worker: WorkerProfile,
  attempts: Pulse[],
  queues: string[],
): Promise<Standing[]> {
  const { now, result } = await store.call<{
    standings: LuaList<Standing>;
    overdue: LuaList<string>;
  }>('heartbeat', { worker: encodeWorker(worker), attempts, queues, clock: Date.now() });
  await store.repair(
    listOf(result.overdue).map((ticket) => ({ action: 'promote', ticket })),
    now,
  );
  return listOf(result.standings);
}

function encodeWorker({ id, leaseMs, jobs, commands }: WorkerProfile): object {
  const can = Object.fromEntries([...jobs].map(([job, policy]) => [`job:${job}`, policy]));
  return { id, leaseMs, can: commands ? { ...can, command: {} } : can };
}
