import { CronledgerError } from '#core';
import {
  type Change,
  changeSchedules,
  readSchedules,
  type Store,
  type StoredSchedule,
} from '#redis';

export type Decide = (
  name: string,
  stored: StoredSchedule | undefined,
  now: number,
) => Change | undefined;

// This many changes are one atomic step. More would keep Redis from renewing leases in time.
const BATCH = 5000;
const MAX_TRIES = 20;

export async function survey(
  store: Store,
  names: string[],
  decide: Decide,
): Promise<{ now: number; changes: Change[]; stored: Map<string, StoredSchedule> }> {
  const { now, result } = await readSchedules(store, { names });
  const stored = new Map(result.map((schedule) => [schedule.name, schedule]));
  return {
    now,
    stored,
    changes: names.flatMap((name) => decide(name, stored.get(name), now) ?? []),
  };
}

/** Decides and writes, a batch at a time. */
export async function commit(store: Store, names: string[], decide: Decide): Promise<Change[]> {
  const made: Change[] = [];
  for (const batch of batches(names)) {
    const changes = await untilUncontended(async () => {
      const { now, changes: decided } = await survey(store, batch, decide);
      return decided.length === 0 || (await changeSchedules(store, now, decided))
        ? decided
        : undefined;
    });
    made.push(...changes);
  }
  return made;
}

/** Repeats a read and write that yields nothing when another process got in between. */
export async function untilUncontended<T>(attempt: () => Promise<T | undefined>): Promise<T> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const result = await attempt();
    if (result !== undefined) return result;
  }
  throw new CronledgerError(
    'Contended',
    'another process keeps changing these schedules; try again',
  );
}

export function batches<Item>(items: Item[], size = BATCH): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
