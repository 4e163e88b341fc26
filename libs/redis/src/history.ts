import { type Run, toIso } from '#core';
import type { Partition } from './partition.js';
import { timeOrNull, toRun } from './run-record.js';
import { scatter } from './scatter.js';
import type { StoredSchedule } from './schedule-record.js';
import { decodeSchedules } from './schedule-record.js';
import type { RuleVersion } from './schedules.js';
import { listOf, type LuaList } from './scripts/lua-list.js';
import type { EditEntry, EncodedPastRule, PastTick, TickStanding } from './scripts/schedules.js';
import type { Store } from './store.js';
import { decodeRecord } from './stored-json.js';

/** A rule that a schedule has had. Its ticks are those after `since`, up to and including `until`. */
export interface PastRule extends RuleVersion {
  /** Absent for a schedule's first rule. */
  since?: number;
  until: number;
  /** The time of the edit that ended it. */
  endedAt: number;
  /** The latest tick from before the schedule's creation that was backfilled under it. */
  backfilled?: number;
  /** The ticks after `until` that had their outcome ahead of their time. */
  settled?: number[];
}

export type StoredEdit = EditEntry & { at: number; by?: string };

export interface SchedulePast {
  name: string;
  now: number;
  /** Absent if it has been removed. */
  stored: StoredSchedule | undefined;
  /** Oldest first. */
  rules: PastRule[];
  /** Newest first. */
  edits: StoredEdit[];
  editsCut: boolean;
}

/** What a change of a schedule's rule must know of the last few days. */
export interface RecentPast {
  /** Oldest first. For a removed schedule, they include its last. */
  rules: PastRule[];
  /** The latest tick that has started, if the clock has been set back to before it. */
  floor?: number;
}

function decodeRules(rules: LuaList<EncodedPastRule>): PastRule[] {
  return listOf(rules).flatMap(({ version, ...rule }) => {
    const decoded = decodeRecord(version) as RuleVersion | undefined;
    return decoded?.rule ? { ...decoded, ...rule } : [];
  });
}

export async function readPast(store: Store, name: string): Promise<SchedulePast> {
  const partition = store.partitionOf(name);
  const { now, result } = await partition.call('read-past', { name });
  return {
    name,
    now,
    stored: (await decodeSchedules(partition, result.schedules))[0],
    rules: decodeRules(result.rules),
    edits: listOf(result.edits).flatMap(
      (json) => (decodeRecord(json) as StoredEdit | undefined) ?? [],
    ),
    editsCut: result.editsCut,
  };
}

export async function readForChange(
  partition: Partition,
  names: string[],
  withinMs: number,
): Promise<{ now: number; stored: Map<string, StoredSchedule>; recent: Map<string, RecentPast> }> {
  const { now, result } = await partition.call('read-for-change', { names, withinMs });
  const schedules = await decodeSchedules(partition, result.schedules);
  return {
    now,
    stored: new Map(schedules.map((stored) => [stored.name, stored])),
    recent: new Map(
      listOf(result.recent).map(({ name, rules, floor }) => [
        name,
        { rules: decodeRules(rules), floor },
      ]),
    ),
  };
}

export async function readStanding(
  store: Store,
  name: string,
  tick: PastTick,
): Promise<TickStanding> {
  return (await store.partitionOf(name).call('read-standing', { name, tick })).result;
}

export interface TickRecord {
  /** The tick's own run or skip, and any retries and backfills of it. */
  runs: Run[];
  stretch: Run | undefined;
  /** Whether the schedule has any run. */
  known: boolean;
}

export async function readTick(store: Store, name: string, at?: number): Promise<TickRecord> {
  const { result } = await store.partitionOf(name).call('read-tick', { name, at });
  return {
    runs: listOf(result.runs).map(toRun),
    stretch: result.stretch && toRun(result.stretch),
    known: result.known,
  };
}

/** The few fields of a run that a timeline needs. */
export type RunSummary = Pick<
  Run,
  'id' | 'scheduledAt' | 'dueAt' | 'state' | 'reason' | 'count' | 'until'
>;

/** For each schedule, its latest runs from an instant up to now, or up to `to`, oldest first. */
export function readRunSummaries(
  store: Store,
  names: string[],
  from: number,
  limit: number,
  to?: number,
): Promise<RunSummary[][]> {
  return scatter(
    names,
    (name) => store.partitionOf(name),
    async (partition, own) => {
      const { result } = await partition.call('read-run-summaries', {
        names: own,
        from,
        to,
        limit,
      });
      return listOf(result).map((summaries) =>
        listOf(summaries)
          .reverse()
          .map((summary) => ({
            id: summary.id,
            scheduledAt: toIso(summary.at),
            dueAt: toIso(summary.dueAt ?? summary.at),
            state: summary.state,
            reason: summary.reason ?? null,
            count: summary.count ?? null,
            until: timeOrNull(summary.through),
          })),
      );
    },
  );
}
