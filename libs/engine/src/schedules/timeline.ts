import { z } from 'zod';
import { is, toIso } from '#core';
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
  marks: z.optional(is.wholeNumber(1, 200)),
});

export async function* timeline(
  store: Store,
  query: TimelineQuery,
): AsyncGenerator<TimelineRow, void> {
  const { behind, ahead = 0, marks = 20, limit = 50, ...filter } = is.parse(timelineQuery, query);
  for await (const { now, schedules } of scanPages(store, { ...filter, limit })) {
    const history = await readRunSummaries(
      store,
      schedules.map(({ name }) => name),
      behind === undefined ? 0 : Math.max(now - behind, 0),
      marks,
    );
    yield* schedules.map((stored, index) => ({
      ...statusOf(stored, now),
      past: history[index] ?? [],
      coming:
        ahead > 0
          ? dueRuns(stored, now, { count: marks, until: now + ahead }).map(({ dueAt }) =>
              toIso(dueAt),
            )
          : [],
    }));
  }
}
