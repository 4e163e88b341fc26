import { z } from 'zod';
import {
  invalid,
  is,
  labels,
  loadZone,
  parseEnd,
  readTime,
  type Run,
  RUN_STATES,
  type RunState,
  toIso,
  within,
} from '#core';
import type { RunFilter } from '#redis';

/** Which runs to list, retry or cancel. A run must match every filter that is given. */
export interface RunQuery {
  /** Only runs of this schedule. */
  schedule?: string;
  /** Only runs of this job. */
  job?: string;
  /** Only runs in this queue. */
  queue?: string;
  /** Only runs of this group, in any queue unless `queue` is given. */
  group?: string;
  /** Only the children of the run with this id, and their retries. */
  parent?: string;
  /** Only runs in this state. */
  state?: RunState;
  /** Only runs with all of these labels. */
  labels?: Record<string, string>;
  /** Only runs whose latest attempt has this in its error. It is plain text, and letter case counts. */
  error?: string;
  /** Only runs that finished at or after this time, or that are unfinished and due then. Text without an offset is read in UTC. */
  since?: Date | string;
  /** The same for runs at or before this time. A date alone takes in that whole day. */
  until?: Date | string;
  /** The most runs to take, from the newest. For `list` it is the size of the page, and 100 by default. */
  limit?: number;
  /** The last run of the previous page. */
  after?: Pick<Run, 'id' | 'scheduledAt'>;
}

export interface CheckedQuery extends Pick<RunQuery, 'limit' | 'after'> {
  filter: RunFilter;
}

const MAX_LISTED = 1_000_000;

export const runQuery = is.strict({
  job: z.optional(is.name),
  after: z.optional(
    z.object(
      { id: is.text, scheduledAt: z.iso.datetime(is.expected('a time')) },
      is.expected('a run'),
    ),
  ),
  schedule: z.optional(is.name),
  queue: z.optional(is.queueName),
  group: z.optional(is.name),
  parent: z.optional(is.text),
  state: z.optional(is.oneOf(RUN_STATES)),
  labels: z.optional(labels),
  error: z.optional(is.text.regex(/^\P{Cs}{1,1000}$/u, is.expected('1 to 1000 characters'))),
  since: z.optional(is.time),
  until: z.optional(is.time),
  limit: z.optional(is.wholeNumber(1, MAX_LISTED)),
});

export function checkQuery(query: unknown): CheckedQuery {
  const { limit, after, since: from, until, ...exact } = is.parse(runQuery, query);
  const utc = loadZone('UTC');
  const since = from === undefined ? undefined : readTime('since', from, utc);
  const through =
    typeof until === 'string' ? within(['until'], () => parseEnd(until, utc)) : until?.getTime();
  if (since !== undefined && through !== undefined && through < since)
    throw invalid(`${toIso(through)} is before "since", which is ${toIso(since)}`, ['until']);
  return { filter: is.defined({ ...exact, since, through }), limit, after };
}
