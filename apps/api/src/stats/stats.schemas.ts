import { z } from 'zod';
import { is } from '#core';
import { pageQuery } from '../common/paging.js';
import { maybeText, maybeTime, text, time } from '../common/schemas.js';

export const statsQuery = is.strict({
  job: z.optional(is.name),
  since: z.optional(is.text),
  step: z.optional(is.text),
  limit: pageQuery.limit,
  cursor: pageQuery.cursor,
});
export type StatsQuery = z.output<typeof statsQuery>;

const timings = z.nullable(
  z.object({
    meanMs: z.int(),
    minMs: z.int(),
    p50Ms: z.int(),
    p95Ms: z.int(),
    p99Ms: z.int(),
    maxMs: z.int(),
  }),
);

const outcomes = z.object({
  succeeded: z.int(),
  failed: z.int(),
  cancelled: z.int(),
  skipped: z.int(),
  duration: timings,
  lateness: timings,
});

export const jobStats = outcomes.extend({
  job: maybeText,
  kind: z.enum(['job', 'command', 'http']),
  since: time,
  until: time,
  stepMs: z.int(),
  series: z.array(outcomes.extend({ at: time })),
});

export const failureQuery = statsQuery.pick({ job: true, since: true, limit: true });
export type FailureQuery = z.output<typeof failureQuery>;

export const failures = z.object({
  since: maybeTime,
  examined: z.int(),
  more: z.boolean(),
  errors: z.array(
    z.object({
      message: text,
      error: maybeText,
      count: z.int(),
      retried: z.int(),
      firstAt: time,
      lastAt: time,
      latest: text,
    }),
  ),
});
