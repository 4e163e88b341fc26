import { type RunEvent, type RunReason, type RunState, toIso } from '#core';
import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';

interface EventRecord {
  id: string;
  schedule?: string;
  job?: string;
  state: RunState;
  reason?: RunReason;
  attempts: number;
  at: number;
}

const ENTRIES_PER_CALL = 200;

/** The events after a cursor, or none and the present cursor. `gap` says that some are gone. */
export async function readEvents(
  partition: Partition,
  after: number | undefined,
): Promise<{ events: RunEvent[]; cursor: number; gap: boolean; more: boolean }> {
  const { result } = await partition.call('read-events', { after, limit: ENTRIES_PER_CALL });
  const entries = listOf(result.entries);
  const cursor = entries.at(-1)?.number ?? result.latest;
  const events = entries
    .flatMap((entry) => JSON.parse(entry.events) as EventRecord[])
    .map(({ id, schedule = null, job = null, state, reason = null, attempts, at }) => ({
      id,
      schedule,
      job,
      state,
      reason,
      attempts,
      at: toIso(at),
    }));
  const gap = after !== undefined && (entries[0]?.number ?? cursor + 1) !== after + 1;
  return { events, cursor, gap, more: cursor < result.latest };
}
