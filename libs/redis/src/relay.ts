import type { Template } from '#core';
import { enqueueRuns, type RunRequest } from './enqueue.js';
import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type { Delivery } from './scripts/relay.js';
import type { Store } from './store.js';
import { decodeRecord } from './stored-json.js';
import { type Ask, questionsIn } from './upstreams.js';

/** The outbox of runs whose partition depends on who holds their keys. */
export const KEYED_OUTBOX = 'keyed';

/** What the outboxes of questions to upstreams begin with. To put one twice is harmless. */
const QUESTIONS = 'questions:';

/**
 * Delivers all that a partition has for itself. What it has for others is passed to `onCarry` as
 * it sets out, so that one that is away need not hold up the rest.
 */
export async function relayFrom(
  store: Store,
  partition: Partition,
  ask: Ask,
  onCarry: (arrived: Promise<void>) => void,
): Promise<void> {
  for (let more = true; more;) {
    const { result, relay } = await partition.call('relay', {});
    for (const delivery of listOf(result.deliveries))
      onCarry(carry(store, partition, delivery, ask));
    more = result.more || relay;
  }
}

/** Resolves when these partitions have nothing left to deliver, nor any that has received from them. */
export async function relayAll(
  store: Store,
  ask: Ask,
  partitions = store.partitions,
): Promise<void> {
  const carried: Promise<Error | undefined>[] = [];
  const onCarry = (arrived: Promise<void>): void => {
    carried.push(arrived.then(undefined, (error: unknown) => error) as Promise<Error | undefined>);
  };
  await Promise.all(partitions.map((partition) => relayFrom(store, partition, ask, onCarry)));
  for (const error of await Promise.all(carried)) if (error) throw error;
  if (carried.length > 0) await relayAll(store, ask);
}

async function carry(store: Store, from: Partition, first: Delivery, ask: Ask): Promise<void> {
  for (let delivery: Delivery | undefined = first; delivery;) {
    const { outbox, entries, through }: Delivery = delivery;
    let unreadable: string | undefined;
    if (outbox === KEYED_OUTBOX) unreadable = await enqueueKeyed(store, from, entries);
    else if (outbox.startsWith(QUESTIONS)) await ask(store, entries.flatMap(questionsIn));
    else await store.partitions[Number(outbox)]?.call('deliver', { from: from.index, entries });
    delivery = (await from.call('note-delivered', { outbox, through, unreadable })).result;
  }
}

/** Resolves to an entry that is damaged, if it has met one. */
async function enqueueKeyed(
  store: Store,
  from: Partition,
  entries: string[],
): Promise<string | undefined> {
  let unreadable: string | undefined;
  for (const entry of entries) {
    const [head = '', number = ''] = /^(\d+) /.exec(entry) ?? [];
    const { runs } = (decodeRecord(entry.slice(head.length)) ?? {}) as { runs?: unknown };
    if (head && Array.isArray(runs) && runs.every(isRequest)) {
      for (const [place, { timing }] of runs.entries())
        timing.relayed = { from: from.index, number, place };
      await enqueueRuns(store, runs);
    } else unreadable = entry;
  }
  return unreadable;
}

function isRequest(value: unknown): value is RunRequest {
  const { template, timing } = (value ?? {}) as { template?: Partial<Template>; timing?: object };
  return Boolean(timing && template?.work && template.policy && template.queue);
}
