import { z } from 'zod';
import { is } from '#core';
import { text, time } from '../common/schemas.js';

export const listQuery = is.strict({
  at: z.optional(is.text),
  count: z.optional(is.wholeNumber(0, 200)),
});
export type ListQuery = z.output<typeof listQuery>;

export const window = z.object({
  name: text,
  active: z.boolean(),
  desiredReplicas: z.int(),
  next: z.array(z.object({ start: time, end: time })),
});
