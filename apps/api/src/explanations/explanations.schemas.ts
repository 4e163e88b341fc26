import { z } from 'zod';
import { is } from '#core';
import { maybeText, text, time } from '../common/schemas.js';
import { run } from '../runs/runs.schemas.js';

export const zoneQuery = is.strict({ timeZone: z.optional(is.text) });
export type ZoneQuery = z.output<typeof zoneQuery>;

export const explainQuery = is.strict({ time: z.optional(is.text), ...zoneQuery.shape });
export type ExplainQuery = z.output<typeof explainQuery>;

export const explanation = z.object({
  schedule: maybeText,
  at: time,
  local: text,
  verdict: text,
  standing: maybeText,
  sentences: z.array(text),
  summary: z.array(text),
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
