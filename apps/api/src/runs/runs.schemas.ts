import { z } from 'zod';
import { is, MINUTE } from '#core';
import { enqueueOptions, retryOptions, runQuery } from '#engine';
import { flag, pageQuery } from '../common/paging.js';
import { maybeCount, maybeText, maybeTime, state, text, time } from '../common/schemas.js';

const filters = runQuery.omit({ labels: true, limit: true, after: true }).shape;

export const newRun = is.strict({
  job: is.name,
  payload: z.optional(z.unknown()),
  ...enqueueOptions.shape,
});
export type NewRun = z.output<typeof newRun>;

export const listQuery = is.strict({
  ...filters,
  ...pageQuery,
  examine: z.optional(is.wholeNumber(1, 1000)),
});
export type ListQuery = z.output<typeof listQuery>;

export const keyQuery = is.strict({ job: is.name, key: enqueueOptions.shape.key.unwrap() });
export type KeyQuery = z.output<typeof keyQuery>;

export const cancellations = is.strict({
  ...filters,
  labels: runQuery.shape.labels,
  dryRun: z.optional(is.flag),
});
export type Cancellations = z.output<typeof cancellations>;

export const retries = is.strict({ ...cancellations.shape, ...retryOptions.shape });
export type Retries = z.output<typeof retries>;

export const logQuery = is.strict({ plain: z.optional(flag) });
export type LogQuery = z.output<typeof logQuery>;

export const resultQuery = is.strict({
  timeout: z.optional(is.duration.refine((ms) => ms <= MINUTE, 'expected at most 1m')),
});
export type ResultQuery = z.output<typeof resultQuery>;

const attempt = z.object({
  attempt: z.int(),
  index: maybeCount,
  worker: text,
  startedAt: time,
  finishedAt: maybeTime,
  cause: maybeText,
  error: maybeText,
  step: maybeText,
  exitCode: maybeCount,
  httpStatus: maybeCount,
  result: z.unknown(),
});

export const run = z.object({
  id: text,
  schedule: maybeText,
  kind: z.enum(['job', 'command', 'http']),
  job: maybeText,
  work: maybeText,
  scheduledAt: time,
  dueAt: time,
  state,
  reason: maybeText,
  attempts: z.int(),
  startedAt: maybeTime,
  finishedAt: maybeTime,
  until: maybeTime,
  count: maybeCount,
  idempotencyKey: text,
  retryOf: maybeText,
  retriedBy: maybeText,
  parent: maybeText,
  completions: z.nullable(z.object({ succeeded: z.int(), needed: z.int() })),
  upstreams: z.array(
    z.object({
      schedule: text,
      scheduledAt: maybeTime,
      id: maybeText,
      state: text,
      reason: maybeText,
    }),
  ),
  queue: text,
  group: maybeText,
  labels: z.record(text, text),
  payload: z.unknown(),
  result: z.unknown(),
  progress: z.unknown(),
  attemptHistory: z.array(attempt),
});

export const logLine = z.object({ attempt: z.int(), line: z.int(), at: time, source: text, text });

export const enqueued = z.object({ id: text, created: z.boolean() });

export const retried = z.object({ id: text, retryOf: text });

export const retriedWithDownstream = retried.extend({
  downstream: z.optional(z.array(retried.extend({ schedule: text, scheduledAt: time }))),
});

export const retryReport = z.object({
  retried: z.array(retried),
  refused: z.array(z.object({ id: text, message: text })),
});

export const cancelReport = z.object({ cancelled: z.int() });

export const cancelled = z.object({ id: text, state: z.literal('cancelled') });
export type Cancelled = z.output<typeof cancelled>;
