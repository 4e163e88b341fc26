import { type Run, toIso } from '#core';
import type { Partition } from './partition.js';
import { toRun } from './run-record.js';
import { compareBytes } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type {
  RunFilter,
  RunPosition,
  RunRange,
  SelectedRun,
  StoredFailure,
} from './scripts/runs.js';
import type { Store } from './store.js';

export type { StoredFailure };

export interface RunQuery extends RunFilter {
  /** For what the script cannot filter by. */
  matches?: (run: Run) => boolean;
  limit: number;
  /** The last run of the previous page. */
  after?: Pick<Run, 'id' | 'scheduledAt'>;
}

interface Source<Item> {
  head: Item;
  rest: AsyncGenerator<Item, void>;
}

const PAGE = 200;

// Of all partitions together. A page has at least one run, however large.
const PAGE_BYTES = 2 * 1024 * 1024;

/** Newest first. It holds only a page at a time, however many runs there are and however large. */
export async function* scanRuns(store: Store, query: RunQuery): AsyncGenerator<Run, void> {
  const partitions = partitionsFor(store, query);
  const maxBytes = Math.ceil(PAGE_BYTES / partitions.length);
  let left = query.limit;
  for await (const run of merge(
    partitions.map((partition) => scanIn(partition, query, maxBytes)),
    (a, b) => compareBytes(a.scheduledAt + a.id, b.scheduledAt + b.id) > 0,
  )) {
    yield run;
    if (--left === 0) return;
  }
}

export async function findRuns(store: Store, query: RunQuery): Promise<Run[]> {
  const found: Run[] = [];
  for await (const run of scanRuns(store, query)) found.push(run);
  return found;
}

/** A page of runs, and the `after` of the next one unless there is none. */
export interface RunPage {
  runs: Run[];
  next: RunQuery['after'];
}

/** Looks at no more than `maxLookedAt` runs in each partition, so the page may be short, or empty. */
export async function readRunPage(
  store: Store,
  { limit, after, ...filter }: Omit<RunQuery, 'matches'>,
  maxLookedAt: number,
): Promise<RunPage> {
  const partitions = partitionsFor(store, filter);
  const maxBytes = Math.ceil(PAGE_BYTES / partitions.length);
  const input = {
    ...filter,
    before: after && positionOf(after),
    limit: limit + 1,
    maxBytes,
    maxLookedAt,
  };
  const parts = await Promise.all(partitions.map((one) => one.call('scan-runs', input)));
  // Beyond where the first partition stopped, it may have runs that belong among those of the others.
  const edge = parts
    .flatMap(({ result }) => result.last ?? [])
    .sort(comparePositions)
    .at(-1);
  const runs = parts
    .flatMap(({ result }) => listOf(result.runs).map(toRun))
    .filter((run) => !edge || comparePositions(positionOf(run), edge) >= 0)
    .sort((a, b) => comparePositions(positionOf(b), positionOf(a)));
  const last = runs.length > limit ? positionOf(runs[limit - 1] as Run) : edge;
  return { runs: runs.slice(0, limit), next: last && { id: last.id, scheduledAt: toIso(last.at) } };
}

/** Like `scanRuns`, for a bulk action, which needs little of each run. */
export function selectRuns(
  store: Store,
  filter: RunFilter,
  range: RunRange,
  signal: AbortSignal | undefined,
): AsyncGenerator<SelectedRun, void> {
  const sign = range.oldestFirst ? -1 : 1;
  return merge(
    partitionsFor(store, filter).map((partition) => selectIn(partition, filter, range, signal)),
    (a, b) => sign * comparePositions(a, b) > 0,
  );
}

/** The newest failures that one step in each partition finds, and whether there may be others. */
export async function readFailures(
  store: Store,
  filter: RunFilter,
  limit: number,
): Promise<{ failures: StoredFailure[]; more: boolean }> {
  const input = { ...filter, state: 'failed' as const, limit };
  const parts = await Promise.all(
    partitionsFor(store, filter).map((partition) => partition.call('read-failures', input)),
  );
  const all = parts.flatMap(({ result }) => listOf(result.runs));
  return {
    failures: all.sort((a, b) => comparePositions(b, a)).slice(0, limit),
    more: all.length > limit || parts.some(({ result }) => result.more),
  };
}

export function positionOf({ id, scheduledAt }: Pick<Run, 'id' | 'scheduledAt'>): RunPosition {
  return { at: Date.parse(scheduledAt), id };
}

/** Negative if `a` is the older. */
export function comparePositions(a: RunPosition, b: RunPosition): number {
  return a.at - b.at || compareBytes(a.id, b.id);
}

function partitionsFor(store: Store, { schedule }: RunFilter): readonly Partition[] {
  return schedule === undefined ? store.partitions : [store.partitionOf(schedule)];
}

async function* merge<Item>(
  sorted: AsyncGenerator<Item, void>[],
  comesFirst: (a: Item, b: Item) => boolean,
): AsyncGenerator<Item, void> {
  const sources = (await Promise.all(sorted.map(advance))).flat();
  while (sources.length > 0) {
    const first = sources.reduce((a, b) => (comesFirst(a.head, b.head) ? a : b));
    yield first.head;
    sources.splice(sources.indexOf(first), 1, ...(await advance(first.rest)));
  }
}

async function advance<Item>(rest: Source<Item>['rest']): Promise<Source<Item>[]> {
  const { done, value } = await rest.next();
  return done ? [] : [{ head: value, rest }];
}

/** Reads a page at a time, so a long search never holds Redis up. */
async function* scanIn(
  partition: Partition,
  { matches = (): boolean => true, limit, after, ...filter }: RunQuery,
  maxBytes: number,
): AsyncGenerator<Run, void> {
  let before = after && positionOf(after);
  let left = limit;
  do {
    const input = { ...filter, before, maxBytes, limit: Math.min(PAGE, left) };
    const { result } = await partition.call('scan-runs', input);
    for (const view of listOf(result.runs)) {
      const run = toRun(view);
      if (!matches(run)) continue;
      left--;
      yield run;
    }
    before = result.last;
  } while (before && left > 0);
}

async function* selectIn(
  partition: Partition,
  filter: RunFilter,
  whole: RunRange,
  signal: AbortSignal | undefined,
): AsyncGenerator<SelectedRun, void> {
  const moving = whole.oldestFirst ? 'after' : 'before';
  const range = { ...whole };
  do {
    signal?.throwIfAborted();
    const { result } = await partition.call('select-runs', { ...filter, ...range });
    yield* listOf(result.runs);
    range[moving] = result.last;
  } while (range[moving]);
}
