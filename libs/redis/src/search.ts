import type { Run } from '#core';
import type { Partition } from './partition.js';
import { toRun } from './run-record.js';
import { compareBytes } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type { RunFilter } from './scripts/runs.js';
import type { Store } from './store.js';

export interface RunQuery extends RunFilter {
  /** For what the script cannot filter by. */
  matches?: (run: Run) => boolean;
  limit: number;
  /** The last run of the previous page. */
  after?: Pick<Run, 'id' | 'scheduledAt'>;
}

interface Source {
  head: Run;
  rest: AsyncGenerator<Run, void>;
}

const PAGE = 200;

// Of all partitions together. A page has at least one run, however large.
const PAGE_BYTES = 2 * 1024 * 1024;

/** Newest first. It holds only a page at a time, however many runs there are and however large. */
export async function* scanRuns(store: Store, query: RunQuery): AsyncGenerator<Run, void> {
  const partitions =
    query.schedule === undefined ? store.partitions : [store.partitionOf(query.schedule)];
  const maxBytes = Math.ceil(PAGE_BYTES / partitions.length);
  const started = partitions.map((partition) => advance(scanIn(partition, query, maxBytes)));
  const sources = (await Promise.all(started)).flat();
  for (let left = query.limit; left > 0 && sources.length > 0; left--) {
    const newest = sources.reduce((a, b) => (isNewer(a.head, b.head) ? a : b));
    yield newest.head;
    if (left > 1) sources.splice(sources.indexOf(newest), 1, ...(await advance(newest.rest)));
  }
}

export async function findRuns(store: Store, query: RunQuery): Promise<Run[]> {
  const found: Run[] = [];
  for await (const run of scanRuns(store, query)) found.push(run);
  return found;
}

function isNewer(a: Run, b: Run): boolean {
  return compareBytes(a.scheduledAt + a.id, b.scheduledAt + b.id) > 0;
}

async function advance(rest: Source['rest']): Promise<Source[]> {
  const { done, value } = await rest.next();
  return done ? [] : [{ head: value, rest }];
}

/** Reads a page at a time, so a long search never holds Redis up. */
async function* scanIn(
  partition: Partition,
  { matches = (): boolean => true, limit, after, ...filter }: RunQuery,
  maxBytes: number,
): AsyncGenerator<Run, void> {
  let before = after && { at: Date.parse(after.scheduledAt), id: after.id };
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
