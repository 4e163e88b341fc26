import { setTimeout as sleep } from 'node:timers/promises';
import { batches, CronledgerError, groupBy } from '#core';
import {
  type Change,
  changeSchedules,
  type Partition,
  readForChange,
  type RecentPast,
  type Store,
  type StoredSchedule,
} from '#redis';
import type { Selected } from './find.js';
import { ZONE_SPREAD } from './rule-version.js';

export type Decide = (
  name: string,
  stored: StoredSchedule | undefined,
  now: number,
  recent: RecentPast | undefined,
) => Change | undefined;

// This many changes are one atomic step. More would keep Redis from renewing leases in time.
export const BATCH = 5000;
const BATCH_SIZE = 8 * 1024 * 1024;
const MAX_TRIES = 20;

export async function decideChanges(
  partition: Partition,
  names: string[],
  decide: Decide,
): Promise<{ now: number; changes: Change[]; stored: Map<string, StoredSchedule> }> {
  const { now, stored, recent } = await readForChange(partition, names, ZONE_SPREAD);
  return {
    now,
    stored,
    changes: names.flatMap((name) => decide(name, stored.get(name), now, recent.get(name)) ?? []),
  };
}

/**
 * Decides and writes, a batch at a time. With several, all are checked before the first is written.
 * Resolves to the names of those that were changed.
 */
export async function commit(
  store: Store,
  selected: Selected[],
  decide: Decide,
  by: string,
): Promise<string[]> {
  const all = [...groupBy(selected, ({ name }) => store.partitionOf(name))].flatMap(
    ([partition, own]) => batchesBySize(own).map((names) => ({ partition, names })),
  );
  for (const { partition, names } of all.slice(1)) await decideChanges(partition, names, decide);
  const changed: string[] = [];
  for (const { partition, names } of all)
    changed.push(...(await commitTo(partition, names, decide, by)).map(({ name }) => name));
  return changed;
}

function batchesBySize(selected: Selected[]): string[][] {
  const all: string[][] = [];
  let room = 0;
  for (const { name, size = 0 } of selected) {
    const last = all.at(-1);
    room -= size;
    if (last && last.length < BATCH && room >= 0) last.push(name);
    else {
      all.push([name]);
      room = BATCH_SIZE - size;
    }
  }
  return all;
}

export async function commitTo(
  partition: Partition,
  names: string[],
  decide: Decide,
  by: string,
): Promise<Change[]> {
  const made: Change[] = [];
  for (const batch of batches(names, BATCH)) {
    const changes = await untilUncontended(async () => {
      const { now, changes: decided } = await decideChanges(partition, batch, decide);
      return decided.length === 0 || (await changeSchedules(partition, now, decided, { by }))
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
    // At random, so that those who collided do not do so again.
    await sleep(Math.random() * Math.min(2 ** tries, 200));
  }
  throw new CronledgerError(
    'Contended',
    'another process keeps changing these schedules; try again',
  );
}
