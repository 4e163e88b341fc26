import type { Plan, Template } from '#core';
import type { Partition } from './partition.js';
import { decodeSchedules, type StoredSchedule } from './schedule-record.js';
import { listOf } from './scripts/lua-list.js';
import type { Some } from './scripts/operations.js';
import { encodeTemplate } from './template.js';

/** What the holder of the producer's lease has to work on. */
export interface Claim {
  token: string;
  now: number;
  schedules: StoredSchedule[];
  /** When the earliest schedule needs the producer. */
  wakeAt?: number;
  /** Set when the schedules are not due until then, but are too many to leave so late. */
  burstAt?: number;
  /** Whether any window limits a queue, or did. */
  limits: boolean;
}

export type Production = { name: string; revision: number } & (
  { plan: Plan; template: Template } | { halted: string; retryAt: number }
);

/** Takes or renews the lease. There is no `work` while another producer holds it. */
export async function claim(
  partition: Partition,
  request: { producer: string; token?: string; leaseMs: number; limit: number },
): Promise<{ work?: Claim; sweep: boolean }> {
  const { now, result } = await partition.call('claim', { ...request, partition: partition.index });
  if (!('token' in result)) return result;
  const { sweep, schedules, ...held } = result;
  return { sweep, work: { ...held, now, schedules: await decodeSchedules(partition, schedules) } };
}

/** Returns false, having written nothing, if `token` no longer holds the lease. */
export async function produce(
  partition: Partition,
  token: string,
  plans: Production[],
): Promise<boolean> {
  const encoded = plans.map((entry) =>
    'plan' in entry ? { ...entry, template: encodeTemplate(entry.template) } : entry,
  );
  return (await partition.call('produce', { token, plans: encoded })).result;
}

export async function resign(
  partition: Partition,
  producer: string,
  token: string | undefined,
): Promise<void> {
  await partition.call('resign', { producer, token });
}

/** `more` says that there is more to sweep at once. See sweep.lua for `expectedAt`. */
export async function sweep(
  partition: Partition,
  expectedAt?: number,
): Promise<{ now: number; more: boolean; stalled: Some<{ schedule: string; until: number }> }> {
  const { now, result } = await partition.call('sweep', { expectedAt });
  const { more, stalled } = result;
  return { now, more, stalled: { count: stalled.count, first: listOf(stalled.first) } };
}
