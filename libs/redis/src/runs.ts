import { type LogLine, type Run, toIso } from '#core';
import { toRun } from './run-record.js';
import { scatter } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type { Ending, Waiting } from './scripts/runs.js';
import type { Store } from './store.js';
import { decodeJson } from './stored-json.js';

export type StoredLine = [line: number, at: number, source: LogLine['source'], text: string];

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

/** In the order given, with one call for each partition. It leaves out those that do not exist. */
export async function readRuns(store: Store, ids: string[]): Promise<Run[]> {
  const views = await scatter(
    ids,
    (id) => store.partitionOfRun(id),
    async (partition, own) => listOf((await partition.call('read-runs', { ids: own })).result),
  );
  return views.flatMap((view) => (view ? toRun(view) : []));
}

export async function readWait(store: Store, id: string): Promise<Waiting> {
  const { result } = await store.partitionOfRun(id).call('read-wait', { id });
  return {
    ...result,
    blockers: [...new Set(listOf(result.blockers))],
    waits: listOf(result.waits),
  };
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
      listOf(stored)
        .map(decodeJson)
        .filter((line): line is StoredLine => Array.isArray(line))
        .map(([line, at, source, text]) => ({ attempt, line, at: toIso(at), source, text })),
    );
  return { lines, ended: result.ended };
}
