import type { Damage } from './damage.js';
import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts/lua-list.js';
import type { Failing, RetryingRun, Some } from './scripts/operations.js';
import type { QueueLoad } from './scripts/queues.js';

export interface PartitionOverview {
  now: number;
  schedules: number;
  overdue: Some<{ schedule: string; tick?: number }>;
  halted: Some<{ schedule: string; why: string }>;
  stalled: Some<{ schedule: string; until: number }>;
  failing: Some<Failing>;
  retrying: Some<RetryingRun>;
  queues: QueueLoad[];
  damage: Damage[];
  /** Whether its server is at `maxmemory`. */
  full: boolean;
}

export async function readOverview(
  partition: Partition,
  input: { limit: number; overdueMs: number },
): Promise<PartitionOverview> {
  const { now, result } = await partition.call('overview', input);
  const some = <Item>({ count, first }: { count: number; first: LuaList<Item> }): Some<Item> => ({
    count,
    first: listOf(first),
  });
  return {
    now,
    schedules: result.schedules,
    overdue: some(result.overdue),
    halted: some(result.halted),
    stalled: some(result.stalled),
    failing: some(result.failing),
    retrying: some(result.retrying),
    damage: listOf(result.damage),
    full: result.full,
    queues: listOf(result.queues),
  };
}
