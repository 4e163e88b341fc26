// What `retryAll` and `cancelAll` share: going through every run that matches, a step at a time.
import { z } from 'zod';
import { is } from '#core';
import {
  comparePositions,
  positionOf,
  readSchedules,
  type RunFilter,
  type RunPosition,
  type RunRange,
  type SelectedRun,
  selectRuns,
  type Store,
} from '#redis';
import type { CheckedQuery } from './query.js';

/** How far `runs.retryAll` or `runs.cancelAll` has come. */
export interface BulkProgress {
  /** How many runs it has dealt with, including those that it left alone. */
  done: number;
  /** How many runs matched when it began. */
  total: number;
}

/** The options of `runs.cancelAll`, which `runs.retryAll` takes too. */
export interface BulkOptions {
  /** Report what would be done, and change nothing. */
  dryRun?: boolean;
  /** Called before the first step and after each. */
  onProgress?: (progress: BulkProgress) => void;
  /** Stops it after the step under way, and it rejects with the signal's reason. What has been done stays done. */
  signal?: AbortSignal;
}

export interface Step {
  runs: SelectedRun[];
  /** When the whole action began, by Redis's clock. */
  beganAt: number;
}

const RUNS_A_STEP = 500;

export const signalOption = z.optional(z.instanceof(AbortSignal, is.expected('an AbortSignal')));

export const bulkOptions = is.strict({
  dryRun: z.optional(is.flag),
  onProgress: z.optional(
    z.custom<NonNullable<BulkOptions['onProgress']>>(
      (given) => typeof given === 'function',
      is.expected('a function'),
    ),
  ),
  signal: signalOption,
});

/** Yields the runs that match. It ends however fast others are added. */
export async function* stepsOf(
  store: Store,
  { filter, limit, after }: CheckedQuery,
  { onProgress, signal }: BulkOptions,
): AsyncGenerator<Step, void> {
  const { now: beganAt } = await readSchedules(store.home, []);
  const before = after && positionOf(after);
  const { total, beyond } =
    limit !== undefined || onProgress
      ? await count(store, filter, { before, limit, signal })
      : { total: 0, beyond: undefined };

  let done = 0;
  onProgress?.({ done, total });
  for (const range of split({ before, after: beyond }, beganAt)) {
    for await (const runs of inSteps(selectRuns(store, filter, range, signal))) {
      signal?.throwIfAborted();
      yield { runs, beganAt };
      done += runs.length;
      onProgress?.({ done: Math.min(done, total), total });
    }
  }
  // Some have stopped matching since they were counted.
  if (done < total) onProgress?.({ done: total, total });
}

/** How many runs match, up to `limit`, and the newest of those that the limit leaves out. */
async function count(
  store: Store,
  filter: RunFilter,
  { before, limit, signal }: { before?: RunPosition; limit?: number; signal?: AbortSignal },
): Promise<{ total: number; beyond?: RunPosition }> {
  let total = 0;
  for await (const { at, id } of selectRuns(store, filter, { before }, signal)) {
    if (total === limit) return { total, beyond: { at, id } };
    total++;
  }
  return { total };
}

/**
 * Both parts are walked towards `beganAt`, so neither can follow new runs for ever. The past goes
 * oldest first, which is the order of a queue.
 */
function split({ before, after }: RunRange, beganAt: number): RunRange[] {
  const edge = { at: beganAt + 1, id: '' };
  return [
    { before, after: after && comparePositions(after, edge) > 0 ? after : edge },
    {
      before: before && comparePositions(before, edge) < 0 ? before : edge,
      after,
      oldestFirst: true,
    },
  ];
}

async function* inSteps(runs: AsyncIterable<SelectedRun>): AsyncGenerator<SelectedRun[], void> {
  const step: SelectedRun[] = [];
  for await (const run of runs) if (step.push(run) === RUNS_A_STEP) yield step.splice(0);
  if (step.length > 0) yield step;
}
