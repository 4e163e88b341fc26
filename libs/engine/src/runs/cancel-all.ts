import { invalid, is } from '#core';
import { cancelRuns, type RunFilter, type Store } from '#redis';
import type { Caller } from '../caller.js';
import { bulkOptions, stepsOf } from './bulk.js';
import { checkQuery } from './query.js';

/** What `runs.cancelAll` did. */
export interface CancelReport {
  /** How many runs it cancelled, or would have but for `dryRun`. */
  cancelled: number;
}

export async function cancelAll(
  store: Store,
  query: unknown,
  given: unknown,
  caller: Caller,
): Promise<CancelReport> {
  const options = is.parse(bulkOptions, given);
  const checked = checkQuery(query);
  if (isEmpty(checked.filter))
    throw invalid(
      'this would cancel every run; choose runs with a filter, such as "queue" or "state"',
    );
  const filter = {
    ...checked.filter,
    unfinished: true,
    // Whether a coming tick has a run yet is a matter of seconds, and must not decide its fate.
    withoutUpcoming: checked.filter.state !== 'scheduled',
  };
  let cancelled = 0;
  for await (const { runs } of stepsOf(store, { ...checked, filter }, options)) {
    const ids = runs.map(({ id }) => id);
    cancelled += options.dryRun
      ? ids.length
      : await cancelRuns(store, ids, { filter, by: caller.name });
  }
  return { cancelled };
}

function isEmpty({ labels, ...others }: RunFilter): boolean {
  return Object.keys({ ...labels, ...others }).length === 0;
}
