import { SECOND } from '#core';
import { FORMAT_VERSION, type Store, upgrade, type UpgradeState } from '#redis';
import { Loop } from './support/loop.js';

// Well within the gap after which upgrade.lua takes it that nobody has been watching.
const WATCH_MS = 2 * SECOND;
const REST_MS: Record<UpgradeState, number> = {
  waiting: WATCH_MS,
  indexing: 10,
  done: 30 * SECOND,
};

/** Brings the ledger to the newest format, once no process needs the old one. */
export function startUpgrader(store: Store): Loop {
  let previous: UpgradeState | undefined;
  return new Loop('upgrade of the ledger', store.logger, async () => {
    const state = await upgrade(store);
    if (state === 'done' && (previous ?? state) !== state)
      store.logger.info({ format: FORMAT_VERSION }, 'upgraded the ledger');
    previous = state;
    return REST_MS[state];
  });
}
