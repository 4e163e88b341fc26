import type { Partition } from './partition.js';
import type { StoredSchedule } from './schedules.js';
import { listOf, type LuaList } from './scripts/lua-list.js';
import type { EncodedSchedule } from './scripts/schedules.js';
import { decodeRecord } from './stored-json.js';
import { namesWork } from './template.js';

/** Scripts pass these on unread, so it is here that a damaged one is found, left out and set aside. */
export async function decodeSchedules(
  partition: Partition,
  list: LuaList<EncodedSchedule>,
): Promise<StoredSchedule[]> {
  const sound: StoredSchedule[] = [];
  const damaged: string[] = [];
  for (const [name, stateText, definitionText, succeeded, stalledUntil] of listOf(list)) {
    const [state, definition] = [decodeRecord(stateText), decodeRecord(definitionText || '')];
    if (!state || !isState(state) || !definition || !namesWork(definition)) damaged.push(name);
    else {
      // It is stored as text, as Lua cannot tell an empty list from an empty map.
      const handover = decodeRecord(state.handover as string | undefined);
      const lastSuccess = succeeded || undefined;
      sound.push(Object.assign(state, { name, definition, lastSuccess, stalledUntil, handover }));
    }
  }
  if (damaged.length > 0) await partition.call('set-aside', { names: damaged });
  return sound;
}

/** As the shape in model/schedule.lua has it. */
function isState(state: Partial<StoredSchedule>): state is StoredSchedule {
  const { owner, revision, createdAt, cursor, anchors } = state;
  return (
    typeof owner === 'string' &&
    typeof anchors === 'object' &&
    [revision, createdAt, cursor].every((field) => typeof field === 'number')
  );
}
