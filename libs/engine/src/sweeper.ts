import { type Partition, sweep } from '#redis';
import { Loop } from './support/loop.js';

const SWEEP_EVERY_MS = 250;

/** Enforces deadlines and leases, and mends the queues, for as long as any process is alive. */
export function startSweeper(partition: Partition, everyMs = SWEEP_EVERY_MS): Loop {
  return new Loop('sweeper', partition.logger, async () =>
    (await sweep(partition)) ? 0 : everyMs,
  );
}
