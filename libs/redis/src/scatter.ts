import { groupBy } from '#core';
import type { Partition } from './partition.js';

/** Makes one call for each partition that has items, and gives the answers back in the items' order. */
export async function scatter<Item, Answer>(
  items: Item[],
  partitionOf: (item: Item) => Partition,
  call: (partition: Partition, items: Item[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  const groups = groupBy([...items.entries()], ([, item]) => partitionOf(item));
  await Promise.all(
    [...groups].map(async ([partition, entries]) => {
      const own = await call(
        partition,
        entries.map(([, item]) => item),
      );
      for (const [position, [index]] of entries.entries()) answers[index] = own[position] as Answer;
    }),
  );
  return answers;
}

/** The order of Redis's sorted sets, which is not JavaScript's. */
export function compareBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
