import { z } from 'zod';
import { is } from '#core';
import { flag, pageQuery } from '../common/paging.js';
import { maybeCount, maybeText, maybeTime, some, text, time } from '../common/schemas.js';

const shared = {
  concurrency: maybeCount,
  rateLimit: z.nullable(z.object({ max: z.int(), duration: z.int() })),
};

const groupLimits = z.object({ ...shared, ordered: z.boolean(), weight: z.int() });

const notices = z.optional(
  z.array(text).meta({ description: 'Which of the limits just set hold only in each partition' }),
);

export const limits = z.object({
  partitions: z.int(),
  ...shared,
  perGroup: z.optional(groupLimits),
});
export type Limits = z.output<typeof limits>;

export const changedLimits = limits.extend({ notices });
export type ChangedLimits = z.output<typeof changedLimits>;

export const changedGroupLimits = groupLimits.extend({ partitions: z.int(), notices });
export type ChangedGroupLimits = z.output<typeof changedGroupLimits>;

export const queue = z.object({
  name: text,
  paused: z.boolean(),
  limitedUntil: maybeTime,
  waiting: z.int(),
  held: z.int(),
  running: z.int(),
  later: z.int(),
  ageMs: z.int(),
  workers: z.int(),
  limited: z.boolean(),
  limits,
  groups: z.int(),
  pausedGroups: some(z.object({ name: text, since: time })),
  unserved: z.array(z.object({ needs: text, reason: text, count: z.int() })),
});

export const group = z.object({
  name: text,
  waiting: z.int(),
  waitingSince: maybeTime,
  scheduled: z.int(),
  running: z.int(),
  paused: z.boolean(),
  reason: maybeText,
  limitedUntil: maybeTime,
  limits: groupLimits,
  ownLimits: z.array(groupLimits.keyof()),
});

export const groupQuery = is.strict({
  paused: z.optional(flag),
  limit: pageQuery.limit,
  cursor: pageQuery.cursor,
});
export type GroupQuery = z.output<typeof groupQuery>;
