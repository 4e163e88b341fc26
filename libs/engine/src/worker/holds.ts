import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SECOND, type Wait } from '#core';
import { type Grant, hold, type Store } from '#redis';

// A partition that is away must not hold up the work of the others.
const PATIENCE_MS = SECOND;

/**
 * Makes a run's hold in every partition, as its report reaches only its own. This comes before the
 * attempt gives up its slot, which any partition could fill. Never rejects.
 */
export async function holdEverywhere(store: Store, grant: Grant, wait: Wait): Promise<void> {
  if (store.partitions.length === 1) return;
  const { id: run, queue, group } = grant;
  const calls = store.partitions.map((partition) =>
    hold(partition, { queue, group, wait }).catch((error: unknown) => {
      const fields = { run, partition: partition.index, error: messageOf(error) };
      store.logger.warn(fields, 'the hold has not reached this partition');
    }),
  );
  await Promise.race([Promise.all(calls), sleep(PATIENCE_MS, undefined, { ref: false })]);
}
