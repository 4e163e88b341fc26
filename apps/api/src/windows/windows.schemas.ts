import { z } from 'zod';
import { is } from '#core';
import { text, time } from '../common/schemas.js';

// Any spelling of a time is read, but generated clients rely on the document naming this one.
const { format, pattern } = z.toJSONSchema(z.iso.datetime());

export const listQuery = is.strict({
  at: z.optional(is.text.meta({ format, pattern })),
  count: z.optional(is.wholeNumber(0, 200)),
  search: z.optional(is.text),
  after: z.optional(is.text),
  limit: z.optional(is.wholeNumber(1, 1000)),
});
export type ListQuery = z.output<typeof listQuery>;

export const window = z.object({
  name: text,
  active: z.boolean(),
  desiredReplicas: z.int(),
  next: z.array(z.object({ start: time, end: time })),
});
