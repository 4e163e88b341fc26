// What the calls on schedules take. The HTTP API's description is made from these too.
import { z } from 'zod';
import {
  type CalendarInput,
  is,
  labels,
  loadZone,
  type OneOffInput,
  readTime,
  type Time,
  type WindowInput,
} from '#core';
import type { ApplyMode } from './request.js';

/** The options of `schedules.apply`. */
export interface ApplyOptions extends Omit<ApplyMode, 'startAt'> {
  /** Who holds these definitions. `default` by default. */
  owner?: string;
  /** Nothing fires before this, start runs included, and later applies keep it. Text without an offset is in UTC. */
  startAt?: Time;
  /** One-off jobs. Each runs once, however often it is applied, until it is removed. */
  jobs?: Record<string, OneOffInput>;
  /** Named sets of days, for `only` and `except`. */
  calendars?: Record<string, CalendarInput>;
  /** Named recurring spans of time. */
  windows?: Record<string, WindowInput>;
}

/** Which schedules to list. */
export interface ScheduleQuery {
  /** Only schedules with all of these labels. */
  labels?: Record<string, string>;
  /** Only those with this in their name, in any letter case. Text such as `team=ops` also finds that label. */
  search?: string;
  /** The size of the page. 100 by default. */
  limit?: number;
  /** The last name of the previous page. */
  after?: string;
}

/** One schedule by name, or all that have these labels. An empty `labels` selects every schedule. */
export type Selection = string | { labels: Record<string, string> };

export const upsertOptions = is.strict({
  owner: z.optional(is.text.min(1, is.expected('a name'))),
  adopt: z.optional(is.flag),
});

export const applyOptions = is.strict({
  ...upsertOptions.shape,
  startAt: z.optional(is.time.transform((given) => readTime('startAt', given, loadZone('UTC')))),
  jobs: z.optional(z.unknown()),
  calendars: z.optional(z.unknown()),
  windows: z.optional(z.unknown()),
  prune: z.optional(is.flag),
  dryRun: z.optional(is.flag),
});

export const scheduleQuery = is.strict({
  labels: z.optional(labels),
  search: z.optional(is.text),
  limit: z.optional(is.wholeNumber(1, 1_000_000)),
  after: z.optional(is.text),
});

export const selection = z.union(
  [is.name, is.strict({ labels })],
  is.expected('a name, or { labels }'),
);

export const scheduleNames = z.array(is.name).min(1, is.expected('at least one name'));

export const pauseOptions = is.strict({
  note: z.optional(is.text.max(1000, 'a note has at most 1000 characters')),
  until: z.optional(is.time),
  for: z.optional(is.positiveDuration),
});

export const skipOptions = is.strict({ tick: z.optional(is.time) });

export const postponeOptions = is.strict({
  tick: z.optional(is.time),
  to: z.optional(is.time),
  by: z.optional(is.positiveDuration),
});

export const backfillOptions = is.strict({
  from: is.time,
  to: is.time,
  sinceCreation: z.optional(is.flag),
  force: z.optional(is.flag),
  dryRun: z.optional(is.flag),
});
