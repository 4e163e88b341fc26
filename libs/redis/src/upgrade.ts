import { HOUR } from '#core';
import type { Store } from './store.js';

/** How long after the last sign of a process that knows only format 1 the ledger leaves it. */
const UPGRADE_AFTER_MS = HOUR;

export type UpgradeState = 'waiting' | 'indexing' | 'done';

/** Takes one bounded step towards the newest format. Any process may, and any may stop at any time. */
export async function upgrade(store: Store): Promise<UpgradeState> {
  const step = (raise: boolean): Promise<({ quietMs: number } | { done: boolean })[]> =>
    Promise.all(store.partitions.map(async (one) => (await one.call('upgrade', { raise })).result));

  let parts = await step(false);
  const quiet = parts.flatMap((part) => ('quietMs' in part ? part.quietMs : []));
  // An old process may show in one partition only, and needs them all.
  if (quiet.length === parts.length && Math.min(...quiet) < UPGRADE_AFTER_MS) return 'waiting';
  if (quiet.length > 0) parts = await step(true);
  return parts.every((part) => 'done' in part && part.done) ? 'done' : 'indexing';
}
