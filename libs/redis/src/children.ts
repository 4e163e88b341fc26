import { type ChildOutcome, groupBy } from '#core';
import { encodeRequest, type RunRequest } from './enqueue.js';
import { KEYED_OUTBOX } from './relay.js';
import { listOf } from './scripts/lua-list.js';
import type { Some } from './scripts/operations.js';
import { encodeInput } from './scripts/run.js';
import type { ChildrenPlan } from './scripts/steps.js';
import type { Store } from './store.js';
import { decodeJson } from './stored-json.js';

/** A `children` step of one run. */
export interface ChildrenOf {
  parent: string;
  step: string;
}

/** See Child.report in model/child.lua. */
type EncodedOutcome = [
  id: string,
  state: ChildOutcome['state'],
  reason: ChildOutcome['reason'] | false,
  result: string | false,
  error: string | false,
];

// One script opens the runs of one entry.
const ENTRY = { runs: 250, bytes: 1024 * 1024 };

const UNREADABLE = '["","failed","Damaged",false,false]';

/** In the order of the list. A child that has not ended has null. */
export async function readOutcomes(
  store: Store,
  { parent: id, step }: ChildrenOf,
  count: number,
): Promise<(ChildOutcome | null)[]> {
  const outcomes: (ChildOutcome | null)[] = [];
  while (outcomes.length < count) {
    const input = { id, step, from: outcomes.length, count };
    const { result } = await store.partitionOfRun(id).call('read-children', input);
    outcomes.push(...result.map((json) => (json === false ? null : toOutcome(json))));
  }
  return outcomes;
}

/** Those of the first `count` children, in the order of the list. */
export async function readChildIds(
  store: Store,
  { parent: id, step }: ChildrenOf,
  count: number,
): Promise<string[]> {
  const { result } = await store.partitionOfRun(id).call('read-child-ids', { id, step, count });
  return listOf(result);
}

/** The open runs that have unfinished children, with up to `limit` of the oldest in each partition. */
export async function readParents(store: Store, limit: number): Promise<Some<string>> {
  const parts = await Promise.all(
    store.partitions.map((partition) => partition.call('read-parents', { limit })),
  );
  return {
    count: parts.reduce((sum, { result }) => sum + result.count, 0),
    first: parts.flatMap(({ result }) => listOf(result.first)),
  };
}

/** Says where each child is to be made, but for those that have an outcome from an earlier run. */
export function planChildren(
  store: Store,
  { parent, step }: ChildrenOf,
  requests: RunRequest[],
  { failFast, ended }: { failFast: boolean; ended: (ChildOutcome | null)[] },
): ChildrenPlan {
  const ids = requests.map(() => '');
  const children = requests.flatMap(({ template, timing }, place) => {
    if (ended[place]) return [];
    const request = { template: { ...template, parent, slot: `${place} ${step}` }, timing };
    const hasKey = (timing.key ?? timing.debounce) !== undefined;
    if (hasKey && store.partitions.length > 1)
      return { outbox: KEYED_OUTBOX, json: JSON.stringify(request) };
    const { group } = template;
    const partition =
      group === undefined ? store.partitionOfRun(parent) : store.partitionOfGroup(group);
    const run = encodeRequest(partition, request);
    if (!hasKey) ids[place] = run.id;
    return { outbox: String(partition.index), json: encodeInput(run) };
  });
  return {
    count: requests.length,
    pending: children.length,
    failed: ended.filter((outcome) => outcome && outcome.state !== 'succeeded').length,
    failFast,
    ids: JSON.stringify({ list: ids }),
    entries: [...groupBy(children, ({ outbox }) => outbox)].flatMap(([outbox, own]) =>
      split(own.map(({ json }) => json)).map((runs) => ({
        outbox,
        runs: `{"runs":[${runs.join()}]}`,
      })),
    ),
  };
}

function split(runs: string[]): string[][] {
  const entries: string[][] = [];
  let bytes = Infinity;
  for (const run of runs) {
    if (bytes >= ENTRY.bytes || entries.at(-1)?.length === ENTRY.runs) {
      entries.push([]);
      bytes = 0;
    }
    entries.at(-1)?.push(run);
    bytes += run.length;
  }
  return entries;
}

function toOutcome(json: string): ChildOutcome {
  const decoded = decodeJson(json);
  if (!Array.isArray(decoded)) return toOutcome(UNREADABLE);
  const [id, state, reason, result, error] = decoded as EncodedOutcome;
  return {
    id,
    state,
    reason: reason || null,
    result: (state === 'succeeded' ? decodeJson(result || undefined) : null) ?? null,
    error: error || null,
  } as ChildOutcome;
}
