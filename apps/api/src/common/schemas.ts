import { z } from 'zod';
import { RUN_STATES } from '#core';

export const text = z.string();
export const maybeText = z.nullable(text);
export const time = z.iso.datetime();
export const maybeTime = z.nullable(time);
export const maybeCount = z.nullable(z.int());
export const state = z.enum(RUN_STATES);

export const some = <Item>(item: z.ZodType<Item>): z.ZodType<{ count: number; first: Item[] }> =>
  z.object({ count: z.int(), first: z.array(item) });

export const removed = z.object({ removed: text });

export type Removed = z.output<typeof removed>;

export const problem = z.object({
  title: text,
  status: z.int(),
  code: text,
  detail: text,
  problems: z.optional(
    z.array(z.object({ path: z.array(z.union([text, z.int()])), message: text })),
  ),
});
