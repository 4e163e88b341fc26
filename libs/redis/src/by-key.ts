import type { Run } from '#core';
import { toRun } from './run-record.js';
import type { Store } from './store.js';

/** Asks every partition, as a run with a group lives in its group's and not in its key's. */
export async function readRunByKey(
  store: Store,
  job: string,
  key: string,
): Promise<Run | undefined> {
  const replies = await Promise.all(
    store.partitions.map((partition) => partition.call('read-by-key', { job, key })),
  );
  const view = replies.find(({ result }) => result)?.result;
  return view && toRun(view);
}
