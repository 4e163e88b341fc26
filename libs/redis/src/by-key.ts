import type { Run } from '#core';
import { toRun } from './run-record.js';
import type { Store } from './store.js';

/** Asks the key's home, and then any other owner that it names; see key-owners.ts. */
export async function readRunByKey(
  store: Store,
  job: string,
  key: string,
): Promise<Run | undefined> {
  const input = { job, key };
  const { result } = await store.partitionOfKey(job, key).call('read-by-key', input);
  const view =
    typeof result === 'number'
      ? (await store.partitions[result]?.call('read-by-key', input))?.result
      : result;
  return typeof view === 'object' ? toRun(view) : undefined;
}
