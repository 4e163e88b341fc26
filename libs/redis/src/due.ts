import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';

/** What the ledger has to do, and from when. */
export interface Due {
  /** Those with a job that is ready now. */
  queues: string[];
  /** Whether an outbox is waiting to be delivered. */
  relay: boolean;
  produceAt?: number;
  sweepAt?: number;
  readyAt?: number;
}

export async function readDue(partition: Partition): Promise<Due> {
  const { result } = await partition.call('read-due', {});
  return { ...result, queues: listOf(result.queues) };
}
