import { type Store, sweep } from '#redis';
import { Loop } from './support/loop.js';

const SWEEP_EVERY_MS = 250;

/** Enforces deadlines and leases, and mends the queues, for as long as any process is alive. */
export function startSweeper(store: Store): Loop {
  return new Loop('sweeper', store.logger, async () => ((await sweep(store)) ? 0 : SWEEP_EVERY_MS));
}
