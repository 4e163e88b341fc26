import { z } from 'zod';
import { FILE_SHAPES, is } from '#core';
import type { Selection } from '#engine';
import { flag, labelQuery, pageQuery } from '../common/paging.js';
import { maybeText, maybeTime, state, text, time } from '../common/schemas.js';

export const listQuery = is.strict({ search: z.optional(is.text), ...pageQuery });
export type ListQuery = z.output<typeof listQuery>;

export const putQuery = is.strict({ owner: z.optional(is.text), adopt: z.optional(flag) });
export type PutQuery = z.output<typeof putQuery>;

/** As in a file, since only code may give a job as a definition. */
export const definition = FILE_SHAPES.schedule;
export type Definition = z.output<typeof definition>;

export const selection = is
  .strict({ label: labelQuery, all: z.optional(flag) })
  .refine(({ label, all = false }) => Boolean(label) !== all, {
    error: 'choose schedules with ?label=name=value or ?all=true',
    when: ({ issues }) => issues.length === 0,
  })
  .transform(({ label = {} }): Selection => ({ labels: label }));

/** The same, or `name=extract`, which may be repeated. */
export const backfillSelection = is
  .strict({
    name: z.optional(is.oneOrMore(is.name, 'a name', 1000)),
    label: labelQuery,
    all: z.optional(flag),
  })
  .refine(({ name, label, all }) => [name, label, all].filter(Boolean).length === 1, {
    error: 'choose schedules with ?label=name=value or ?all=true, or with a ?name= for each',
    when: ({ issues }) => issues.length === 0,
  })
  .transform(({ name, label = {} }): Selection | string[] => name ?? { labels: label });

export const schedule = z.object({
  name: text,
  owner: text,
  definition: z.unknown(),
  rule: text,
  upstreams: z.array(text),
  createdAt: time,
  updatedAt: time,
  next: maybeTime,
  nextDueAt: maybeTime,
  nextDueTick: maybeTime,
  lastSuccessfulScheduledAt: maybeTime,
  halted: maybeText,
  stalledUntil: maybeTime,
  pause: z.nullable(z.object({ since: time, until: maybeTime, note: maybeText })),
  moves: z.array(z.object({ tick: time, dueAt: maybeTime })),
  oneOff: z.nullable(z.object({ run: text, state: z.nullable(state), reason: maybeText })),
});

export const savedSchedule = schedule.extend({ notices: z.array(text) });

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
