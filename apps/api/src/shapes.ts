// What the routes answer with. Each route's call is type-checked against its shape.
import { z } from 'zod';
import { RUN_STATES } from '#core';

const text = z.string();
const maybeText = z.nullable(text);
const time = z.iso.datetime();
const maybeTime = z.nullable(time);
const maybeCount = z.nullable(z.int());
const state = z.enum(RUN_STATES);

const attempt = z.object({
  attempt: z.int(),
  index: maybeCount,
  worker: text,
  startedAt: time,
  finishedAt: maybeTime,
  cause: maybeText,
  error: maybeText,
  exitCode: maybeCount,
  httpStatus: maybeCount,
  result: z.unknown(),
});

export const run = z.object({
  id: text,
  schedule: maybeText,
  kind: z.enum(['job', 'command', 'http']),
  job: maybeText,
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
  completions: z.nullable(z.object({ succeeded: z.int(), needed: z.int() })),
  queue: text,
  labels: z.record(text, text),
  payload: z.unknown(),
  result: z.unknown(),
  progress: z.unknown(),
  attemptHistory: z.array(attempt),
});

export const logLine = z.object({ attempt: z.int(), line: z.int(), at: time, source: text, text });

export const enqueued = z.object({ id: text, created: z.boolean() });

export const retried = z.object({ id: text, retryOf: text });

export const schedule = z.object({
  name: text,
  owner: text,
  definition: z.unknown(),
  rule: text,
  createdAt: time,
  updatedAt: time,
  next: maybeTime,
  lastSuccessfulScheduledAt: maybeTime,
  halted: maybeText,
  stalledUntil: maybeTime,
  pause: z.nullable(z.object({ since: time, until: maybeTime, note: maybeText })),
  moves: z.array(z.object({ tick: time, dueAt: maybeTime })),
  oneOff: z.nullable(z.object({ run: text, state: z.nullable(state), reason: maybeText })),
});

export const moves = z.array(z.object({ schedule: text, tick: maybeTime, until: maybeTime }));

export const backfilled = z.array(
  z.object({
    schedule: text,
    scheduledAt: time,
    standing: text,
    beforeCreation: z.boolean(),
    run: maybeText,
  }),
);

export const window = z.object({
  name: text,
  active: z.boolean(),
  desiredReplicas: z.int(),
  next: z.array(z.object({ start: time, end: time })),
});

export const limits = z.object({
  partitions: z.int(),
  concurrency: maybeCount,
  rateLimit: z.nullable(z.object({ max: z.int(), duration: z.int() })),
});

const runSummary = run.pick({
  id: true,
  scheduledAt: true,
  state: true,
  reason: true,
  count: true,
  until: true,
});

export const timelineRow = schedule.extend({ past: z.array(runSummary), coming: z.array(time) });

export const explanation = z.object({
  schedule: maybeText,
  at: time,
  local: text,
  verdict: text,
  standing: maybeText,
  sentences: z.array(text),
  run: z.nullable(run),
  nearest: z.array(time),
});

export const edit = z.object({
  at: time,
  action: text,
  by: maybeText,
  summary: text,
  run: maybeText,
});

export const finding = z.object({
  check: text,
  level: z.enum(['ok', 'warning', 'problem']),
  message: text,
  fix: maybeText,
});

const some = <Item>(item: z.ZodType<Item>): z.ZodType<{ count: number; first: Item[] }> =>
  z.object({ count: z.int(), first: z.array(item) });

export const overview = z.object({
  now: time,
  schedules: z.int(),
  troubles: z.array(finding),
  overdue: some(z.object({ schedule: text, tick: maybeTime })),
  halted: some(z.object({ schedule: text, why: text })),
  stalled: some(z.object({ schedule: text, until: time })),
  failing: some(
    z.object({
      schedule: maybeText,
      job: maybeText,
      since: time,
      count: z.int(),
      run: text,
      reason: text,
    }),
  ),
  damage: some(z.object({ message: text, at: time })),
  full: z.boolean(),
  queues: z.array(
    z.object({
      name: text,
      waiting: z.int(),
      running: z.int(),
      later: z.int(),
      ageMs: z.int(),
      workers: z.int(),
      paused: z.boolean(),
    }),
  ),
  processes: z.array(
    z.object({
      id: text,
      role: z.enum(['producer', 'worker']),
      version: text,
      node: text,
      zoneData: text,
      skewMs: z.int(),
      startedAt: time,
    }),
  ),
});

export const removed = z.object({ removed: text });

export const problem = z.object({
  title: text,
  status: z.int(),
  code: text,
  detail: text,
  problems: z.optional(
    z.array(z.object({ path: z.array(z.union([text, z.int()])), message: text })),
  ),
});
