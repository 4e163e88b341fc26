import { type Partition, sweep } from '#redis';
import { Loop } from './support/loop.js';

const SWEEP_EVERY_MS = 250;

/** Enforces deadlines and leases, and audits the queues, for as long as any process is alive. */
export function startSweeper(partition: Partition, everyMs = SWEEP_EVERY_MS): Loop {
  // Compares Redis's clock with this process's monotonic one, to detect a jump.
  let offset: number | undefined;
  return new Loop('sweeper', partition.logger, async () => {
    const askedAt = Math.round(performance.now());
    const { now, more } = await sweep(
      partition,
      offset === undefined ? undefined : askedAt + offset,
    );
    offset = now - askedAt;
    return more ? 0 : everyMs;
  });
}
