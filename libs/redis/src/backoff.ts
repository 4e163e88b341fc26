import { setTimeout as sleep } from 'node:timers/promises';
import { isRedisFault } from './faults.js';

const FIRST_WAIT_MS = 250;

// Well within a lease, which a worker must renew soon after Redis is back.
export const LONGEST_WAIT_MS = 2000;

/** How long to wait after `failures` failures in a row. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_WAIT_MS);
}

/** Repeats `step`, which must be safe to repeat, while Redis is at fault. Rejects once `signal` is aborted. */
export async function outlastFaults<T>(step: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await step();
    } catch (error) {
      if (!isRedisFault(error)) throw error;
      await sleep(backoffMs(failures), undefined, { signal });
    }
  }
}
