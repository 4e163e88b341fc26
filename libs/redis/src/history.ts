import { type Anchors, type Run, toIso, type When } from '#core';
import { timeOrNull, toRun } from './run-record.js';
import { scatter } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type { EditEntry } from './scripts/schedules.js';
import type { Store } from './store.js';

/** The rule that a schedule had until an edit. */
export interface RuleVersion {
  rule: When;
  anchors: Anchors;
  createdAt: number;
}

export type StoredEdit = EditEntry & { at: number; by?: string };

export interface TickRecord {
  now: number;
  /** The tick's own run or skip, and any retries and backfills of it. */
  runs: Run[];
  stretch: Run | undefined;
  /** Newest first. */
  edits: StoredEdit[];
  editsCut: boolean;
  known: boolean;
}

export async function readTick(store: Store, name: string, at?: number): Promise<TickRecord> {
  const { now, result } = await store.partitionOf(name).call('read-tick', { name, at });
  return {
    ...result,
    now,
    runs: listOf(result.runs).map(toRun),
    stretch: result.stretch && toRun(result.stretch),
    edits: listOf(result.edits).map((json) => JSON.parse(json) as StoredEdit),
  };
}

/** A run in short. */
export type RunSummary = Pick<Run, 'id' | 'scheduledAt' | 'state' | 'reason' | 'count' | 'until'>;

/** For each schedule, its latest runs from an instant up to now, oldest first. */
export function readRunSummaries(
  store: Store,
  names: string[],
  from: number,
  limit: number,
): Promise<RunSummary[][]> {
  return scatter(
    names,
    (name) => store.partitionOf(name),
    async (partition, own) => {
      const { result } = await partition.call('read-run-summaries', {
        names: own,
        from,
        limit,
      });
      return listOf(result).map((summaries) =>
        listOf(summaries)
          .reverse()
          .map((summary) => ({
            id: summary.id,
            scheduledAt: toIso(summary.at),
            state: summary.state,
            reason: summary.reason ?? null,
            count: summary.count ?? null,
            until: timeOrNull(summary.through),
          })),
      );
    },
  );
}
