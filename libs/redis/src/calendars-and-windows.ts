import type { CalendarOrWindow } from '#core';
import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type { EncodedCalendarAndWindowChanges, Revisions, Tag } from './scripts/schedules.js';

export interface StoredCalendarOrWindow {
  id: string;
  owner: string;
  definition: CalendarOrWindow;
}

export interface CalendarAndWindowChanges {
  revisions: Revisions;
  /** One without `to` is removed. */
  writes: { id: string; to?: Omit<StoredCalendarOrWindow, 'id'> }[];
}

export async function readCalendarsAndWindows(
  partition: Partition,
  { ids = [], tags = [], usersOf = [] }: { ids?: string[]; tags?: Tag[]; usersOf?: string[] },
): Promise<{
  now: number;
  calendarsAndWindows: StoredCalendarOrWindow[];
  users: string[];
  revisions: Revisions;
}> {
  const { now, result } = await partition.call('read-calendars-and-windows', {
    ids,
    tags,
    usersOf,
  });
  const calendarsAndWindows = listOf(result.calendarsAndWindows).map(
    ({ id, owner, definition }) => ({
      id,
      owner,
      definition: JSON.parse(definition) as CalendarOrWindow,
    }),
  );
  return { now, calendarsAndWindows, users: listOf(result.users), revisions: result.revisions };
}

export function encodeCalendarAndWindowChanges({
  revisions,
  writes,
}: CalendarAndWindowChanges): EncodedCalendarAndWindowChanges {
  return {
    revisions,
    writes: writes.map(({ id, to }) => ({
      id,
      to: to && { owner: to.owner, definition: JSON.stringify(to.definition), tags: tagsOf(to) },
    })),
  };
}

function tagsOf({ owner, definition }: Omit<StoredCalendarOrWindow, 'id'>): Tag[] {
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
