import { z } from 'zod';
import { invalid, is } from '#core';

export interface Page<Item> {
  items: Item[];
  /** Pass it as `cursor` for the next page. Null on the last. */
  nextCursor: string | null;
}

const pair = is.text.regex(/^[^=]+=/, is.expected('name=value'));

export const flag = z.stringbool(is.expected('true or false'));

/** `label=team=ops`, which may be repeated. */
export const labelQuery = z.optional(
  z
    .union([pair, z.array(pair)], is.expected('name=value'))
    .transform((given) =>
      Object.fromEntries(
        [given]
          .flat()
          .map((text) => [text.slice(0, text.indexOf('=')), text.slice(text.indexOf('=') + 1)]),
      ),
    ),
);

export const pageQuery = {
  label: labelQuery,
  limit: z.optional(is.wholeNumber(1, 1000)),
  cursor: z.optional(is.text),
};

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.nullable(z.string()) });
}

/** A cursor is the last item's place in the order, so pages hold still while items come and go. */
export async function readPage<Item, Place>(
  { limit = 100, cursor }: { limit?: number; cursor?: string },
  placeOf: (item: Item) => Place,
  list: (page: { limit: number; after: Place | undefined }) => Promise<Item[]>,
): Promise<Page<Item>> {
  const found = await list({
    limit: limit + 1,
    after: cursor ? (decode(cursor) as Place) : undefined,
  });
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    items: found.slice(0, limit),
    nextCursor: last ? Buffer.from(JSON.stringify(placeOf(last))).toString('base64url') : null,
  };
}

function decode(cursor: string): unknown {
  try {
    return JSON.parse(Buffer.from(cursor, 'base64url').toString());
  } catch {
    throw invalid('expected the "nextCursor" of an earlier page', ['cursor']);
  }
}
