import {
  type JobWork,
  type LogLine,
  type Run,
  type RunReason,
  type RunState,
  type Template,
  toIso,
} from '#core';
import type { Partition } from './partition.js';
import { type StoredRun, toRun } from './run-record.js';
import { compareBytes, scatter } from './scatter.js';
import { listOf, type LuaList } from './scripts.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

export interface Enqueued {
  id: string;
  /** False when the key was taken, or a debounced run was replaced; `id` is then that run's. */
  created: boolean;
}

export type StoredLine = [line: number, at: number, source: LogLine['source'], text: string];

export interface RunQuery {
  schedule?: string;
  state?: RunState;
  matches: (run: Run) => boolean;
  limit: number;
  /** The last run of the previous page. */
  after?: Pick<Run, 'id' | 'scheduledAt'>;
}

const BUCKETS: Record<RunState, string> = {
  scheduled: 'open',
  waiting: 'open',
  running: 'open',
  succeeded: 'succeeded',
  failed: 'failed',
  skipped: 'other',
  cancelled: 'other',
};

const PAGE = 200;

/** See enqueue.lua. */
export interface RunRequest {
  template: Template;
  at?: number;
  delayMs?: number;
  key?: string;
  keyTtlMs?: number;
  debounce?: { key: string; maxWaitMs?: number };
}

/** One step for each partition. Those without a key all go to the same one. */
export function enqueueRuns(store: Store, requests: RunRequest[]): Promise<Enqueued[]> {
  const any = store.nextPartition();
  const partitionOf = ({ template, debounce, key = debounce?.key }: RunRequest): Partition =>
    key === undefined ? any : store.partitionOf(`${(template.work as JobWork).job}:${key}`);
  return scatter(requests, partitionOf, async (partition, own) => {
    const runs = own.map(({ template, at, delayMs, key, keyTtlMs, debounce }) => ({
      id: partition.newRunId(),
      template: encodeTemplate(template),
      at,
      delayMs,
      key,
      keyTtlMs,
      debounce,
    }));
    const { result } = await partition.call<LuaList<Enqueued>>('enqueue', { runs });
    return listOf(result).map(({ id, created }) => ({ id, created }));
  });
}

/** `result` is JSON. */
export type Ending =
  | 'open'
  | 'missing'
  | { state: RunState; reason?: RunReason; result?: string; resultDropped?: true; error?: string };

export function awaitRuns(store: Store, ids: string[]): Promise<Ending[]> {
  return scatter(
    ids,
    (id) => store.partitionOfRun(id),
    async (partition, own) =>
      listOf((await partition.call<LuaList<Ending>>('await', { ids: own })).result),
  );
}

export async function readRun(store: Store, id: string): Promise<Run | undefined> {
  const { now, result } = await store
    .partitionOfRun(id)
    .call<StoredRun | undefined>('read-run', { id });
  return result && toRun(result, now);
}

/** The lines after those in `after`, by attempt. Nothing if there is no such run. */
export async function readOutput(
  store: Store,
  id: string,
  after: Record<number, number>,
): Promise<{ lines: LogLine[]; ended: boolean } | undefined> {
  const { result } = await store
    .partitionOfRun(id)
    .call<
      { ended: boolean; attempts: LuaList<{ attempt: number; lines: LuaList<string> }> } | undefined
    >('read-output', { id, after });
  if (!result) return undefined;
  const lines = listOf(result.attempts)
    .sort((a, b) => a.attempt - b.attempt)
    .flatMap(({ attempt, lines: stored }) =>
      listOf(stored).map((json): LogLine => {
        const [line, at, source, text] = JSON.parse(json) as StoredLine;
        return { attempt, line, at: toIso(at), source, text };
      }),
    );
  return { lines, ended: result.ended };
}

/** Newest first. */
export async function findRuns(store: Store, query: RunQuery): Promise<Run[]> {
  const partitions =
    query.schedule === undefined ? store.partitions : [store.partitionOf(query.schedule)];
  const found = await Promise.all(partitions.map((partition) => findIn(partition, query)));
  if (found.length === 1) return found.flat();
  return found
    .flat()
    .sort((a, b) => compareBytes(b.scheduledAt + b.id, a.scheduledAt + a.id))
    .slice(0, query.limit);
}

/** Reads a page at a time, so a long search never holds Redis up. */
async function findIn(partition: Partition, query: RunQuery): Promise<Run[]> {
  const { schedule, state, matches, limit, after } = query;
  const buckets = state ? [BUCKETS[state]] : [...new Set(Object.values(BUCKETS))];
  const found: Run[] = [];
  let before = after && { at: Date.parse(after.scheduledAt), id: after.id };
  while (found.length < limit) {
    const input = { buckets, schedule, before, limit: Math.min(PAGE, Math.max(limit, 50)) };
    const { now, result } = await partition.call<LuaList<StoredRun>>('scan-runs', input);
    const page = listOf(result).map((stored) => toRun(stored, now));
    const last = page.at(-1);
    if (!last) break;
    found.push(...page.filter((run) => run.state === (state ?? run.state) && matches(run)));
    before = { at: Date.parse(last.scheduledAt), id: last.id };
  }
  return found.slice(0, limit);
}
