import { type Anchors, type Run, type RunReason, type RunState, toIso, type When } from '#core';
import { type StoredRun, stateOf, timeOrNull, toRun } from './run-record.js';
import { scatter } from './scatter.js';
import { listOf, type LuaList } from './scripts.js';
import type { Store } from './store.js';

export type EditAction =
  | 'created'
  | 'edited'
  | 'adopted'
  | 'removed'
  | 'paused'
  | 'resumed'
  | 'skipped'
  | 'postponed'
  | 'triggered'
  | 'cancelled'
  | 'retried'
  | 'backfilled';

/** The rule that a schedule had until an edit. */
export interface RuleVersion {
  rule: When;
  anchors: Anchors;
  createdAt: number;
}

/** One thing that was done to a schedule. */
export interface EditEntry {
  action: EditAction;
  fields?: string[];
  note?: string;
  tick?: number;
  until?: number;
  run?: string;
  count?: number;
  /** A RuleVersion, as JSON. */
  before?: string;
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
  blockers: string[];
}

export async function readTick(store: Store, name: string, at?: number): Promise<TickRecord> {
  const { now, result } = await store.partitionOf(name).call<{
    runs: LuaList<StoredRun>;
    stretch?: StoredRun;
    edits: LuaList<string>;
    editsCut: boolean;
    known: boolean;
    blockers: LuaList<string>;
  }>('read-tick', { name, at });
  return {
    ...result,
    now,
    runs: listOf(result.runs).map((stored) => toRun(stored, now)),
    stretch: result.stretch && toRun(result.stretch, now),
    edits: listOf(result.edits).map((json) => JSON.parse(json) as StoredEdit),
    blockers: [...new Set(listOf(result.blockers))],
  };
}

/** A run in short. */
export type RunSummary = Pick<Run, 'id' | 'scheduledAt' | 'state' | 'reason' | 'count' | 'until'>;

interface RunSummaryRecord {
  id: string;
  at: number;
  dueAt?: number;
  state: RunState;
  reason?: RunReason;
  attempts: number;
  count?: number;
  through?: number;
}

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
      const { now, result } = await partition.call<LuaList<RunSummaryRecord>[]>('read-marks', {
        names: own,
        from,
        limit,
      });
      return result.map((summaries) =>
        listOf(summaries)
          .reverse()
          .map((summary) => ({
            id: summary.id,
            scheduledAt: toIso(summary.at),
            state: stateOf(summary, summary.dueAt ?? summary.at, now),
            reason: summary.reason ?? null,
            count: summary.count ?? null,
            until: timeOrNull(summary.through),
          })),
      );
    },
  );
}
