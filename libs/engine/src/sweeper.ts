import { toIso } from '#core';
import { type Partition, sweep } from '#redis';
import { stallOf } from './operations/diagnostics.js';
import { Loop } from './support/loop.js';

const SWEEP_EVERY_MS = 250;

/** Enforces deadlines and leases, and audits the queues, for as long as any process is alive. */
export function startSweeper(partition: Partition, everyMs = SWEEP_EVERY_MS): Loop {
  // Compares Redis's clock with this process's monotonic one, to detect a jump.
  let offset: number | undefined;
  let told = false;
  return new Loop('sweeper', partition.logger, async () => {
    const askedAt = Math.round(performance.now());
    const { now, more, stalled } = await sweep(
      partition,
      offset === undefined ? undefined : askedAt + offset,
    );
    offset = now - askedAt;
    if (stalled.count > 0 && !told) {
      const first = stalled.first.map((one) => ({ ...one, until: toIso(one.until) }));
      const { message, fix } = stallOf({ count: stalled.count, first });
      partition.logger.error({}, `${message}; ${fix ?? ''}`);
    }
    told = stalled.count > 0;
    return more ? 0 : everyMs;
  });
}
