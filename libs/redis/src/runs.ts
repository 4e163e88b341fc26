import { type JobWork, type LogLine, type Run, type Template, toIso } from '#core';
import type { Partition } from './partition.js';
import { toRun } from './run-record.js';
import { scatter } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type { Ending, Timing, Waiting } from './scripts/runs.js';
import type { Store } from './store.js';
import { decodeJson } from './stored-json.js';
import { encodeTemplate } from './template.js';

/** What `enqueue` resolves to. */
export interface Enqueued {
  /** The run's id. */
  id: string;
  /** False when the key was taken, or a debounced run was replaced; `id` is then that run's. */
  created: boolean;
}

export type StoredLine = [line: number, at: number, source: LogLine['source'], text: string];

export interface RunRequest {
  template: Template;
  timing: Timing;
}

/** One step for each partition. Those without a group or a key all go to the same one. */
export function enqueueRuns(store: Store, requests: RunRequest[]): Promise<Enqueued[]> {
  const any = store.nextPartition();
  const partitionOf = ({ template, timing }: RunRequest): Partition => {
    if (template.group !== undefined) return store.partitionOfGroup(template.group);
    const key = timing.key ?? timing.debounce?.key;
    return key === undefined ? any : store.partitionOf(`${(template.work as JobWork).job}:${key}`);
  };
  return scatter(requests, partitionOf, async (partition, own) => {
    const runs = own.map(({ template, timing }) => {
      const { policy, ...encoded } = encodeTemplate(template);
      // Lua would make a table of an empty one.
      const given = Object.keys(policy).length > 0 ? policy : undefined;
      return { id: partition.newRunId(), ...encoded, policy: given, ...timing };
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

export async function readWait(store: Store, id: string): Promise<Waiting> {
  const { result } = await store.partitionOfRun(id).call('read-wait', { id });
  return { ...result, blockers: [...new Set(listOf(result.blockers))] };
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
