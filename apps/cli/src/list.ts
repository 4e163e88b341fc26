import { once } from 'node:events';
import type { Ledger } from '#engine';
import { tell } from '#runtime';
import { type ListFlags, withLedger } from './ledger.js';
import { type Cell, print, printTable, showJson } from './output.js';

export interface Listing<Item> {
  /** As in "no runs". */
  name: string;
  headings: string[];
  toRow: (item: Item) => Cell[];
  read: (
    ledger: Ledger,
    query: { limit: number; labels: ListFlags['label'] },
  ) => AsyncIterable<Item>;
}

/** Prints a table, or JSON. It never holds all the items, as each may have a large payload. */
export function printList<Item>(flags: ListFlags, listing: Listing<Item>): Promise<void> {
  return withLedger(flags, async (ledger) => {
    // One more than the limit, to be able to say that the list is cut short.
    const read = listing.read(ledger, { limit: flags.limit + 1, labels: flags.label });
    const items = upTo(flags.limit, read);
    if (flags.json) return printJsonList(items);
    const rows: Cell[][] = [];
    for await (const item of items) rows.push(listing.toRow(item));
    if (rows.length === 0) print(`no ${listing.name}`);
    else printTable(listing.headings, rows);
  });
}

async function* upTo<Item>(limit: number, items: AsyncIterable<Item>): AsyncGenerator<Item> {
  let count = 0;
  for await (const item of items) {
    if (++count > limit) tell('notice', `showing the first ${limit}; --limit shows more`);
    else yield item;
  }
}

async function printJsonList(items: AsyncIterable<unknown>): Promise<void> {
  let before = '[\n';
  for await (const item of items) {
    const text = before + `  ${showJson(item).replaceAll('\n', '\n  ')}`;
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
    before = ',\n';
  }
  process.stdout.write(before === '[\n' ? '[]\n' : '\n]\n');
}
