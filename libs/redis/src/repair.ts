import { batches } from '#core';
import type { Damage } from './damage.js';
import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type { WalkPosition } from './scripts/repair.js';
import type { Store } from './store.js';

/** What a walk over a partition's keys has met. */
export interface Inspection {
  /** At most 1,000 of each kind, so that a deleted index cannot hide a lost record. */
  damage: Damage[];
  /** Whether it stopped at its limit, short of the last key. */
  cutShort: boolean;
}

const KEPT_OF_A_KIND = 1000;

// Setting a record aside leaves entries in indexes that the walk may have passed.
const MAX_WALKS = 5;

/** Looks for damage among about `limit` entries, and changes nothing. */
export function inspect(partition: Partition, limit: number): Promise<Inspection> {
  return walk(partition, { dryRun: true }, limit);
}

/** Mends all that it finds, in short steps while work goes on, and then forgets the notes of damage. */
export async function repair(partition: Partition): Promise<Damage[]> {
  const mended: Damage[] = [];
  for (let count = 0; count < MAX_WALKS; count++) {
    const { damage } = await walk(partition, { again: count > 0 }, Infinity);
    mended.push(...damage);
    if (damage.length === 0) break;
  }
  await partition.call('repair', { clear: true });
  return mended;
}

/** A stalled schedule's stretches of successes that are still to come. Nothing if they are very many. */
export async function readStretchesAhead(
  store: Store,
  name: string,
): Promise<[after: number, through: number][] | undefined> {
  const { result } = await store.partitionOf(name).call('rewind', { name, dryRun: true });
  if (!result || !result.stretches) return undefined;
  return batches(listOf(result.stretches), 2) as [number, number][];
}

/** Gets a stalled schedule going. Resolves to whether it was stalled. */
export async function rewind(
  store: Store,
  request: { name: string; by: string; succeeded?: number[] },
): Promise<boolean> {
  return (await store.partitionOf(request.name).call('rewind', request)).result !== false;
}

async function walk(
  partition: Partition,
  mode: { dryRun?: boolean; again?: boolean },
  limit: number,
): Promise<Inspection> {
  const byKind = new Map<Damage['kind'], Damage[]>();
  let position: WalkPosition | undefined;
  let checked = 0;
  do {
    const { result, damage } = await partition.call('repair', { ...mode, position });
    for (const one of damage) {
      const kept = byKind.get(one.kind) ?? [];
      if (kept.length < KEPT_OF_A_KIND) kept.push(one);
      byKind.set(one.kind, kept);
    }
    ({ position } = result);
    checked += result.checked;
  } while (position && checked < limit);
  return { damage: [...byKind.values()].flat(), cutShort: position !== undefined };
}
