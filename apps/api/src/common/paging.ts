import { z } from 'zod';
import { invalid, is } from '#core';

export interface Page<Item> {
  items: Item[];
  /** Pass it as `cursor` for the next page. Null on the last. */
  nextCursor: string | null;
}

// A page has at least one item, however large.
const PAGE_BYTES = 4 * 1024 * 1024;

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
  list: (page: { limit: number; after?: Place }) => AsyncIterable<Item>,
): Promise<Page<Item>> {
  const after = cursor ? (decodeCursor(cursor) as Place) : undefined;
  const items: Item[] = [];
  let bytes = 0;
  for await (const item of list({ limit: limit + 1, after })) {
    const last = items.at(-1);
    bytes += Buffer.byteLength(JSON.stringify(item));
    if (last && (items.length === limit || bytes > PAGE_BYTES))
      return { items, nextCursor: encodeCursor(placeOf(last)) };
    items.push(item);
  }
  return { items, nextCursor: null };
}

export function encodeCursor(place: unknown): string {
  return Buffer.from(JSON.stringify(place)).toString('base64url');
}

export function decodeCursor(cursor: string): unknown {
  try {
    return JSON.parse(Buffer.from(cursor, 'base64url').toString());
  } catch {
    throw invalid('expected the "nextCursor" of an earlier page', ['cursor']);
  }
}
