import { z } from 'zod';
import { is } from '#core';
import { enqueueOptions } from '#engine';
import { maybeText, maybeTime, text, time } from '../common/schemas.js';
import { run } from './runs.schemas.js';

export const message = is.strict({
  name: is.name,
  data: z.optional(z.unknown()),
  key: enqueueOptions.shape.key,
});
export type Message = z.output<typeof message>;

export const sent = z.object({ sent: z.boolean() });

export const step = z.object({
  name: text,
  kind: z.enum(['step', 'sleep', 'receive', 'children']),
  completion: z.int(),
  run: text,
  startedAt: time,
  finishedAt: maybeTime,
  wakeAt: maybeTime,
  result: z.unknown(),
  messages: z.nullable(z.array(text)),
  received: maybeText,
  children: z.nullable(z.object({ count: z.int(), unfinished: z.int(), failed: z.int() })),
});

export const child = run
  .pick({
    id: true,
    job: true,
    state: true,
    reason: true,
    dueAt: true,
    startedAt: true,
    finishedAt: true,
    retriedBy: true,
  })
  .extend({ step: text, completion: z.int() });
