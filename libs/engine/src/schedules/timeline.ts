import { z } from 'zod';
import { is, loadZone, readTime, type Time, toIso } from '#core';
import { type RunSummary, readRunSummaries, type Store } from '#redis';
import { dueRuns } from './due-runs.js';
import { scanPages } from './find.js';
import { type ScheduleQuery, scheduleQuery } from './options.js';
import { type ScheduleStatus, statusOf } from './status.js';

/** Which schedules `schedules.timeline` lists, and over what time. */
export interface TimelineQuery extends ScheduleQuery {
  /**
   * How far back from now to look. With neither this nor `ahead`, it gives the latest runs whenever
   * they were.
   */
  behind?: string | number;
  /** How far ahead of now to look. */
  ahead?: string | number;
  /** In place of `behind` and `ahead`: the start of the time to look at. Text without an offset is in UTC. */
  from?: Time;
  /** Its end, inclusive. */
  to?: Time;
  /** The most runs, and the most upcoming ticks, for each schedule. 20 by default. */
  marks?: number;
}

/** A schedule with its latest and upcoming runs. */
export interface TimelineRow extends ScheduleStatus {
  /** Its latest runs, oldest first. */
  past: RunSummary[];
  /** When its upcoming runs are due. */
  coming: string[];
}

export const timelineQuery = is.strict({
  ...scheduleQuery.shape,
  // A page of 200, and one to tell whether there are more.
  limit: z.optional(is.wholeNumber(1, 201)),
  behind: z.optional(is.duration),
  ahead: z.optional(is.duration),
  from: z.optional(is.time),
  to: z.optional(is.time),
  marks: z.optional(is.wholeNumber(1, 200)),
});

export async function* timeline(
  store: Store,
  query: TimelineQuery,
): AsyncGenerator<TimelineRow, void> {
  const {
    behind,
    ahead,
    from,
    to,
    marks = 20,
    limit = 50,
    ...filter
  } = is.parse(timelineQuery, query);
  const start = from === undefined ? undefined : readTime('from', from, loadZone('UTC'));
  const end = to === undefined ? undefined : readTime('to', to, loadZone('UTC'));
  for await (const { now, schedules } of scanPages(store, { ...filter, limit })) {
    const [after, until] = [Math.max(now, (start ?? 0) - 1), end ?? now + (ahead ?? 0)];
    const history = await readRunSummaries(
      store,
      schedules.map(({ name }) => name),
      start ?? (behind === undefined ? 0 : Math.max(now - behind, 0)),
      marks,
      end,
    );
    yield* schedules.map((stored, index) => ({
      ...statusOf(stored, now),
      past: history[index] ?? [],
      coming:
        until > after
          ? dueRuns(stored, after, { count: marks, until }).map(({ dueAt }) => toIso(dueAt))
          : [],
    }));
  }
}
