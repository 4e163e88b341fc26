import { SECOND } from '#core';
import { expirePointers, type Store } from '#redis';
import { Loop } from './support/loop.js';

const SWEEP_EVERY_MS = 30 * SECOND;

/**
 * Deletes the pointers to keys that are no longer held. It is apart from a partition's own sweep,
 * which must not wait for another partition. A ledger with only one has no pointers.
 */
export function startPointerSweeper(store: Store): Loop | undefined {
  if (store.partitions.length === 1) return undefined;
  return new Loop('sweeper of keys', store.logger, async () => {
    const more = await Promise.all(store.partitions.map((home) => expirePointers(store, home)));
    return more.includes(true) ? 0 : SWEEP_EVERY_MS;
  });
}
