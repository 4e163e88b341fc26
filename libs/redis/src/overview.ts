import type { RunReason, WaitReason } from '#core';
import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';

/** How many there are, and the first few. */
export interface Some<Item> {
  count: number;
  first: Item[];
}

/** A schedule or job whose latest outcome, of success and failure, was failure. */
export interface Failing {
  schedule?: string;
  job?: string;
  since: number;
  count: number;
  run: string;
  reason: RunReason;
}

export interface QueueLoad {
  name: string;
  /** Due, and not started. */
  waiting: number;
  running: number;
  /** Not yet due, or held back by another run. */
  later: number;
  /** When the longest wait began. */
  oldest?: number;
  paused: boolean;
  limited: boolean;
  /** What the live workers have turned down. `needs` is a job, `command` or `http`. */
  unserved: { needs: string; reason: WaitReason; count: number }[];
}

export interface PartitionOverview {
  now: number;
  schedules: number;
  overdue: Some<{ schedule: string; tick?: number }>;
  halted: Some<{ schedule: string; why: string }>;
  failing: Some<Failing>;
  queues: QueueLoad[];
}

export async function readOverview(
  partition: Partition,
  input: { limit: number; overdueMs: number },
): Promise<PartitionOverview> {
  const { now, result } = await partition.call<PartitionOverview>('overview', input);
  const some = <Item>({ count, first }: Some<Item>): Some<Item> => ({
    count,
    first: listOf(first as LuaList<Item>),
  });
  return {
    now,
    schedules: result.schedules,
    overdue: some(result.overdue),
    halted: some(result.halted),
    failing: some(result.failing),
    queues: listOf(result.queues).map((queue) => ({ ...queue, unserved: listOf(queue.unserved) })),
  };
}

/** The names of the queues that were last used. */
export async function readQueueNames(partition: Partition, limit: number): Promise<string[]> {
  return listOf((await partition.call<LuaList<string>>('read-queues', { limit })).result);
}
