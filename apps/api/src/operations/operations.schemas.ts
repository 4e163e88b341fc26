import { z } from 'zod';
import { is } from '#core';
import { timelineQuery as ledgerQuery } from '#engine';
import { pageQuery } from '../common/paging.js';
import { maybeText, maybeTime, some, text, time } from '../common/schemas.js';
import { queue } from '../queues/queues.schemas.js';
import { run } from '../runs/runs.schemas.js';
import { schedule } from '../schedules/schedules.schemas.js';

const { search, behind, ahead, marks } = ledgerQuery.shape;

export const timelineQuery = is.strict({
  search,
  behind,
  ahead,
  from: z.optional(is.text),
  to: z.optional(is.text),
  marks,
  ...pageQuery,
  limit: z.optional(is.wholeNumber(1, 200)),
});
export type TimelineQuery = z.output<typeof timelineQuery>;

const runSummary = run.pick({
  id: true,
  scheduledAt: true,
  dueAt: true,
  state: true,
  reason: true,
  count: true,
  until: true,
});

export const timelineRow = schedule.extend({ past: z.array(runSummary), coming: z.array(time) });

export const graph = z.object({
  schedules: z.array(schedule.extend({ latest: z.nullable(runSummary) })),
  partial: z.boolean(),
});

export const finding = z.object({
  check: text,
  level: z.enum(['ok', 'warning', 'problem']),
  message: text,
  fix: maybeText,
});

export const overview = z.object({
  now: time,
  schedules: z.int(),
  troubles: z.array(
    finding.extend({ subjects: z.optional(z.array(z.object({ kind: text, name: text }))) }),
  ),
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
  retrying: some(
    z.object({
      schedule: maybeText,
      job: maybeText,
      run: text,
      attempts: z.int(),
      cause: maybeText,
      error: maybeText,
    }),
  ),
  damage: some(z.object({ message: text, at: time })),
  full: z.boolean(),
  queues: z.array(queue),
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
