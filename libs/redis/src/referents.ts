import type { Referent } from '#core';
import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';

/** A calendar or a window. */
export interface StoredReferent {
  id: string;
  owner: string;
  definition: Referent;
}

/** See referent.lua. */
export interface Revisions {
  referents: number;
  users: number;
}

export interface ReferentChanges {
  revisions: Revisions;
  /** One without `to` is removed. */
  writes: { id: string; to?: Omit<StoredReferent, 'id'> }[];
}

/** The indexes that a referent can be found by. */
export type Tag = 'windows' | 'limits' | `owner:${string}` | `group:${string}`;

export async function readReferents(
  partition: Partition,
  { ids = [], tags = [], usersOf = [] }: { ids?: string[]; tags?: Tag[]; usersOf?: string[] },
): Promise<{ now: number; referents: StoredReferent[]; users: string[]; revisions: Revisions }> {
  const { now, result } = await partition.call<{
    referents: LuaList<{ id: string; owner: string; definition: string }>;
    users: LuaList<string>;
    revisions: Revisions;
  }>('read-referents', { ids, tags, usersOf });
  const referents = listOf(result.referents).map(({ id, owner, definition }) => ({
    id,
    owner,
    definition: JSON.parse(definition) as Referent,
  }));
  return { now, referents, users: listOf(result.users), revisions: result.revisions };
}

export function encodeReferentChanges({ revisions, writes }: ReferentChanges): object {
  return {
    revisions,
    writes: writes.map(({ id, to }) => ({
      id,
      to: to && { owner: to.owner, definition: JSON.stringify(to.definition), tags: tagsOf(to) },
    })),
  };
}

function tagsOf({ owner, definition }: Omit<StoredReferent, 'id'>): Tag[] {
  const tags: Tag[] = [`owner:${owner}`];
  if ('days' in definition) return tags;
  tags.push('windows');
  if (definition.group !== undefined) tags.push(`group:${definition.group}`);
  if (definition.queueConcurrency) tags.push('limits');
  return tags;
}

export async function limitQueues(
  partition: Partition,
  token: string,
  wanted: Map<string, number>,
): Promise<void> {
  await partition.call('limit-queues', { token, wanted: Object.fromEntries(wanted) });
}
