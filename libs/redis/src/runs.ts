import { type JobWork, type LogLine, type Run, type Template, toIso } from '#core';
import type { Partition } from './partition.js';
import { toRun } from './run-record.js';
import { compareBytes, scatter } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type { Ending, RunFilter, Timing } from './scripts/runs.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

export interface Enqueued {
  id: string;
  /** False when the key was taken, or a debounced run was replaced; `id` is then that run's. */
  created: boolean;
}

export type StoredLine = [line: number, at: number, source: LogLine['source'], text: string];

export interface RunQuery extends RunFilter {
  /** For what the script cannot filter by. */
  matches?: (run: Run) => boolean;
  limit: number;
  /** The last run of the previous page. */
  after?: Pick<Run, 'id' | 'scheduledAt'>;
}

export interface RunRequest extends Timing {
  template: Template;
}

const PAGE = 200;

/** One step for each partition. Those without a key all go to the same one. */
export function enqueueRuns(store: Store, requests: RunRequest[]): Promise<Enqueued[]> {
  const any = store.nextPartition();
  const partitionOf = ({ template, debounce, key = debounce?.key }: RunRequest): Partition =>
    key === undefined ? any : store.partitionOf(`${(template.work as JobWork).job}:${key}`);
  return scatter(requests, partitionOf, async (partition, own) => {
    const runs = own.map(({ template, at, delayMs, key, keyTtlMs, debounce }) => {
      const { job, work, queue, priority, labels, trace, policy: given } = encodeTemplate(template);
      // Lua would make a table of an empty one.
      const policy = Object.keys(given).length > 0 ? given : undefined;
      const id = partition.newRunId();
      return {
        id,
        job,
        work,
        queue,
        priority,
        labels,
        trace,
        policy,
        at,
        delayMs,
        key,
        keyTtlMs,
        debounce,
      };
    });
    const answers = listOf((await partition.call('enqueue', { runs })).result);
    return runs.map(({ id }, index) => {
      const answer = answers[index];
      return typeof answer === 'string' ? { id: answer, created: false } : { id, created: true };
    });
  });
}

export function awaitRuns(store: Store, ids: string[]): Promise<Ending[]> {
  return scatter(
    ids,
    (id) => store.partitionOfRun(id),
    async (partition, own) => listOf((await partition.call('await', { ids: own })).result),
  );
}

export async function readRun(store: Store, id: string): Promise<Run | undefined> {
  const { result } = await store.partitionOfRun(id).call('read-run', { id });
  return result && toRun(result);
}

/** The runs that a gate makes this one wait for. */
export async function readBlockers(store: Store, id: string): Promise<string[]> {
  const { result } = await store.partitionOfRun(id).call('read-blockers', { id });
  return [...new Set(listOf(result))];
}

/** The lines after those in `after`, by attempt. Nothing if there is no such run. */
export async function readOutput(
  store: Store,
  id: string,
  after: Record<number, number>,
): Promise<{ lines: LogLine[]; ended: boolean } | undefined> {
  const { result } = await store.partitionOfRun(id).call('read-output', { id, after });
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
  const { matches = (): boolean => true, limit, after, ...filter } = query;
  const found: Run[] = [];
  let before = after && { at: Date.parse(after.scheduledAt), id: after.id };
  do {
    const input = { ...filter, before, limit: Math.min(PAGE, limit - found.length) };
    const { result } = await partition.call('scan-runs', input);
    found.push(...listOf(result.runs).map(toRun).filter(matches));
    before = result.last;
  } while (before && found.length < limit);
  return found;
}
