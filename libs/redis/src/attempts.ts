import {
  type Amounts,
  batches,
  DEFAULTS,
  type FailurePolicy,
  SECOND,
  type StopCause,
  type StoredPolicy,
  type Work,
  type WorkKind,
} from '#core';
import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type {
  EncodedGrant,
  EncodedWorker,
  GrantDetails,
  Handover,
  Lease,
  Need,
  Offer,
  OverrunLease,
  Refusal,
  Renewal,
  Turn,
} from './scripts/attempts.js';
import type { InputOf } from './scripts/scripts.js';
import { decodeWork } from './template.js';

/** What a worker can do. It does not change while the worker lives, but for gaining queues. */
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

/** Leave to start an attempt. */
export interface Grant extends Lease, Omit<GrantDetails, 'dueAt' | 'failurePolicy'> {
  id: string;
  scheduledAt: number;
  attempt: number;
  /** For a run's first attempt: how long after it was due. */
  lateMs?: number;
  idempotencyKey: string;
  queue: string;
  group?: string | undefined;
  work: Work;
  graceMs: number;
  failurePolicy?: FailurePolicy;
}

export interface TurnResult {
  grants: Grant[];
  /** The attempts that cannot be made, as their foreign job's data is not JSON. */
  unreadable: Lease[];
  handovers: Handover[];
  /** How many to start, for runs that wait for one. */
  processes: number;
  /** In how many milliseconds to ask again. Absent if nothing is in sight. */
  readyIn?: number;
}

const NEEDS_PER_CALL = 1000;

/** Records the reports, takes the next jobs and starts attempts for them, all in one step. */
export async function finishAndFetch(
  partition: Partition,
  worker: WorkerProfile,
  turn: Turn,
): Promise<TurnResult> {
  const { now, result } = await partition.call('finish-and-fetch', {
    worker: encodeWorker(worker),
    ...turn,
  });
  const grants: Grant[] = [];
  const unreadable: Lease[] = [];
  for (const encoded of listOf(result.grants)) {
    const grant = decodeGrant(encoded, turn, now);
    if (grant) grants.push(grant);
    else unreadable.push({ task: encoded[0], token: turn.token });
  }
  return { ...result, grants, unreadable, handovers: listOf(result.handovers) };
}

/** `idleQueues` are those for which to learn `readyIn`. It is absent once the worker takes no more. */
export async function heartbeat(
  partition: Partition,
  worker: WorkerProfile,
  attempts: Renewal[],
  offer?: Offer & { idleQueues: string[] },
  overruns?: OverrunLease[],
): Promise<{
  statuses: ('held' | StopCause)[];
  readyIn: (number | false)[];
  freed: OverrunLease[];
}> {
  const input = { worker: encodeWorker(worker), attempts, overruns, ...offer };
  const { result } = await partition.call('heartbeat', input);
  return {
    statuses: listOf(result.statuses),
    readyIn: listOf(result.readyIn),
    freed: listOf(result.freed),
  };
}

/** Makes the hold that a run of this queue and group asks for, without a report. */
export async function hold(partition: Partition, request: InputOf<'hold'>): Promise<void> {
  await partition.call('hold', request);
}

/** For each need, why no live worker could take its runs; or why this one could not. */
export async function checkPlacement(
  partition: Partition,
  needs: Need[],
  worker?: WorkerProfile,
): Promise<(Refusal | false)[]> {
  const refusals: (Refusal | false)[] = [];
  for (const batch of batches(needs, NEEDS_PER_CALL)) {
    const input = { needs: batch, worker: worker && encodeWorker(worker) };
    refusals.push(...listOf((await partition.call('check-placement', input)).result));
  }
  return refusals;
}

/** Nothing if its work is not JSON. */
function decodeGrant(
  [task, id, at, json, group, details = {}]: EncodedGrant,
  { queue, token }: Turn,
  now: number,
): Grant | undefined {
  const work = decodeWork(json);
  const scheduledAt = Number(at);
  const { attempt = 1, dueAt = scheduledAt, failurePolicy: rules } = details;
  return (
    work && {
      task,
      token,
      id,
      queue,
      group: group || undefined,
      work,
      scheduledAt,
      attempt,
      lateMs: attempt === 1 ? now - dueAt : undefined,
      idempotencyKey: id,
      graceMs: DEFAULTS.terminationGracePeriodSeconds * SECOND,
      ...details,
      failurePolicy: rules === undefined ? undefined : (JSON.parse(rules) as FailurePolicy),
    }
  );
}

function encodeWorker({ jobs, allowed, ...worker }: WorkerProfile): EncodedWorker {
  const can = [
    ...[...jobs].map(([job, policy]) => [`job:${job}`, policy] as const),
    ...allowed.map((kind) => [kind, {}] as const),
  ];
  return { ...worker, can: Object.fromEntries(can) };
}
