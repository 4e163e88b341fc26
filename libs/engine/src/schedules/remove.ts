import { kindOf, levelsOf } from '#core';
import { changeSchedules, readNamed, type Store } from '#redis';
import type { Caller } from '../caller.js';
import { checkRemoval } from '../upstreams/graph.js';
import { removal } from './changes.js';
import { decideChanges, untilUncontended } from './commit.js';

/** Resolves to whether there was such a schedule. */
export function removeSchedule(store: Store, name: string, caller: Caller): Promise<boolean> {
  const partition = store.partitionOf(name);
  return untilUncontended(async () => {
    const { now, changes } = await decideChanges(partition, [name], (_name, stored, at) => {
      if (stored) caller.check(kindOf(stored.definition));
      return stored && removal(stored, at);
    });
    if (changes.length === 0) return false;
    const graph = { upstreams: [], released: await checkTogether(store, [name]) };
    return (
      (await changeSchedules(partition, now, changes, { by: caller.name, graph })) || undefined
    );
  });
}

/** Each before its upstreams. It refuses them all if any other schedule waits for one. */
export async function orderForRemoval(store: Store, names: string[]): Promise<string[]> {
  await checkTogether(store, names);
  const stored = await readNamed(store, names);
  const levels = levelsOf(new Map(stored.map(({ name, definition }) => [name, definition])));
  return [...new Set([...levels.reverse().flat(), ...names])];
}

function checkTogether(store: Store, names: string[]): Promise<string[]> {
  const removed = new Set(names);
  return checkRemoval(store, names, {
    declared: new Map(),
    removes: ({ name }) => removed.has(name),
  });
}
