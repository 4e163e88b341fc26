import { batches, groupBy } from '#core';
import type { StoredSchedule } from './schedule-record.js';
import { scatter } from './scatter.js';
import { readSchedules } from './schedules.js';
import { listOf } from './scripts/lua-list.js';
import type { InputOf } from './scripts/scripts.js';
import type { Store } from './store.js';
import { decodeJson } from './stored-json.js';

/** A run's question about an upstream's latest tick up to an instant; see gates/upstream.lua. */
export type Question = [upstream: string, run: string, upTo: number];

/** Has questions answered. That needs the upstreams' rules, which only the engine reads. */
export type Ask = (store: Store, questions: Question[]) => Promise<void>;

const NAMES_PER_CALL = 1000;

/** What is damaged is left out, and its run asks again. */
export function questionsIn(entry: string): Question[] {
  return [decodeJson(entry.slice(entry.indexOf(' ')))]
    .flat()
    .filter(
      (one): one is Question =>
        Array.isArray(one) && one.map((part) => typeof part).join() === 'string,string,number',
    );
}

/** Returns false, having answered nothing, if the schedule no longer has that revision. */
export async function askUpstream(store: Store, input: InputOf<'ask-upstream'>): Promise<boolean> {
  return (await store.partitionOf(input.name).call('ask-upstream', input)).result;
}

/** For each of these schedules, the names of those that wait for it. */
export async function readDownstream(
  store: Store,
  names: string[],
  limit?: number,
): Promise<Map<string, string[]>> {
  const lists: string[][] = [];
  for (const batch of batches(names, NAMES_PER_CALL)) {
    const found = await scatter(
      batch,
      (name) => store.partitionOf(name),
      async (partition, own) =>
        listOf((await partition.call('read-downstream', { names: own, limit })).result),
    );
    lists.push(...found.map(listOf));
  }
  return new Map(names.map((name, index) => [name, lists[index] ?? []]));
}

/** Those that exist, in whichever partitions. */
export async function readNamed(store: Store, names: string[]): Promise<StoredSchedule[]> {
  const found: StoredSchedule[] = [];
  for (const [partition, own] of groupBy(names, (name) => store.partitionOf(name)))
    for (const batch of batches(own, NAMES_PER_CALL))
      found.push(...(await readSchedules(partition, batch)).result);
  return found;
}
