import type { Resource } from '#core';
import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';

/** A calendar or a window. */
export interface StoredResource {
  id: string;
  owner: string;
  definition: Resource;
}

/** See resource.lua. */
export interface Revisions {
  resources: number;
  users: number;
}

export interface ResourceChanges {
  revisions: Revisions;
  /** One without `to` is removed. */
  writes: { id: string; to?: Omit<StoredResource, 'id'> }[];
}

/** The indexes that a resource can be found by. */
export type Tag = 'windows' | 'limits' | `owner:${string}` | `group:${string}`;

export async function readResources(
  partition: Partition,
  { ids = [], tags = [], usersOf = [] }: { ids?: string[]; tags?: Tag[]; usersOf?: string[] },
): Promise<{ now: number; resources: StoredResource[]; users: string[]; revisions: Revisions }> {
  const { now, result } = await partition.call<{
    resources: LuaList<{ id: string; owner: string; definition: string }>;
    users: LuaList<string>;
    revisions: Revisions;
  }>('read-resources', { ids, tags, usersOf });
  const resources = listOf(result.resources).map(({ id, owner, definition }) => ({
    id,
    owner,
    definition: JSON.parse(definition) as Resource,
  }));
  return { now, resources, users: listOf(result.users), revisions: result.revisions };
}

export function encodeResourceChanges({ revisions, writes }: ResourceChanges): object {
  return {
    revisions,
    writes: writes.map(({ id, to }) => ({
      id,
      to: to && { owner: to.owner, definition: JSON.stringify(to.definition), tags: tagsOf(to) },
    })),
  };
}

function tagsOf({ owner, definition }: Omit<StoredResource, 'id'>): Tag[] {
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
