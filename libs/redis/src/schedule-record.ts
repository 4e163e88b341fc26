import type { Anchors, Handover, Position, RunReason, RunState, Schedule } from '#core';
import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts/lua-list.js';
import type { EncodedSchedule, StagedTick } from './scripts/schedules.js';
import { decodeRecord } from './stored-json.js';
import { namesWork } from './template.js';

export interface StoredSchedule extends Position {
  name: string;
  owner: string;
  definition: Schedule;
  /** Changes with every edit, and is never used twice. */
  revision: number;
  createdAt: number;
  updatedAt: number;
  anchors: Anchors;
  next?: number;
  lastSuccess?: number;
  /** The first few of its ticks that are past but not due yet. */
  staged?: StagedTick[];
  /** When it was last resumed, or its rule changed. No tick is moved back to before then. */
  notBefore?: number;
  /** The boundary between its rule and the one before, if there was one. */
  ruleSince?: number;
  /** Before this, it may have had rules that were not kept. */
  ruleKnownAfter?: number;
  /** `updatedAt`, as last set by a release that keeps past rules. Absent while that is `createdAt`. */
  ruleCheckedAt?: number;
  handover?: Handover;
  /** The latest tick from before its creation that was backfilled under this rule. */
  backfilled?: number;
  /** A one-off job's run, and its outcome once it has one. */
  oneOff?: { run: string; state?: RunState; reason?: RunReason };
  /** When its start run is due, if that had to wait for `startAt`. */
  startRunAt?: number;
  /** Why no producer can work on it. */
  halted?: string;
  /** See model/stalls.lua. */
  stalledUntil?: number;
}

/** Scripts pass these on unread, so it is here that a damaged one is found, left out and set aside. */
export async function decodeSchedules(
  partition: Partition,
  list: LuaList<EncodedSchedule>,
): Promise<StoredSchedule[]> {
  const sound: StoredSchedule[] = [];
  const damaged: string[] = [];
  for (const [name, stateText, definitionText, succeeded, ticks, stalledUntil] of listOf(list)) {
    const [state, definition] = [decodeRecord(stateText), decodeRecord(definitionText || '')];
    if (!state || !isState(state) || !definition || !namesWork(definition)) damaged.push(name);
    else {
      // It is stored as text, as Lua cannot tell an empty list from an empty map.
      const handover = decodeRecord(state.handover as string | undefined);
      const lastSuccess = succeeded || undefined;
      const staged = ticks ? listOf(ticks) : undefined;
      sound.push(
        Object.assign(state, { name, definition, lastSuccess, staged, stalledUntil, handover }),
      );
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
