// One key makes one run, though a run lives in its group's partition and no script spans two.
//
// A key is owned by its home partition, unless a pointer there names another. Only the owner opens a
// run for the key, and it records the key in the same script. To become the owner, a partition:
//
//   1. reserves the key, in enqueue.lua;
//   2. claims it at its home, which sets the pointer if no run there holds the key;
//   3. opens the run, if the reservation still stands.
//
// A pointer is replaced or deleted only after its partition has released the key, which revokes the
// reservation, and only if nobody has claimed the key since the pointer was read. So a caller who
// stalls between steps is refused at the third, and one who dies leaves nothing that anyone waits for.
// No clock is relied on. docs/internals/key-owners.md has more.

import { randomUUID } from 'node:crypto';
import type { Partition } from './partition.js';
import { scatter } from './scatter.js';
import type { KeyPointer } from './scripts/key-owners.js';
import { listOf } from './scripts/lua-list.js';
import type { Store } from './store.js';

const POINTERS_A_STEP = 500;

export interface KeyClaim {
  /** As the scripts spell it. */
  name: string;
  home: Partition;
  /** The partition that is to own the key. */
  wanted: Partition;
  /** How long the key is expected to be held. */
  lastsMs?: number;
}

/** `raced` says that another caller has claimed the key meanwhile. */
export type ClaimOutcome = 'granted' | 'raced' | { heldIn: Partition };

type Takeover = KeyClaim & { pointer: KeyPointer };

/** Makes each key's wanted partition its owner, unless a run holds the key. */
export async function claimKeys(store: Store, claims: KeyClaim[]): Promise<ClaimOutcome[]> {
  const answers = await askHomes(claims);
  const takeovers = claims.flatMap((claim, index) => {
    const pointer = answers[index];
    return typeof pointer === 'object' ? { ...claim, pointer } : [];
  });
  const outcomes = (await takeOver(store, takeovers)).values();
  return claims.map((claim, index) =>
    typeof answers[index] === 'object'
      ? (outcomes.next().value as ClaimOutcome)
      : outcomeOf(claim, answers[index]),
  );
}

/** Deletes some of a partition's pointers whose keys are free. Resolves to whether more are due. */
export async function expirePointers(store: Store, home: Partition): Promise<boolean> {
  const due = listOf((await home.call('take-due-pointers', { limit: POINTERS_A_STEP })).result);
  await takeOver(
    store,
    due.map(({ name, ...pointer }) => ({ name, home, wanted: home, pointer })),
  );
  return due.length === POINTERS_A_STEP;
}

async function takeOver(store: Store, takeovers: Takeover[]): Promise<ClaimOutcome[]> {
  const ownerOf = ({ pointer, home }: Takeover): Partition =>
    store.partitions[pointer.partition] ?? home;
  const released = await scatter(takeovers, ownerOf, async (owner, own) =>
    listOf((await owner.call('release-keys', { names: own.map(({ name }) => name) })).result),
  );
  const answers = (await askHomes(takeovers.filter((_, index) => released[index]))).values();
  return takeovers.map((takeover, index) =>
    released[index] ? outcomeOf(takeover, answers.next().value) : { heldIn: ownerOf(takeover) },
  );
}

function askHomes(
  claims: (KeyClaim & Partial<Takeover>)[],
): Promise<(true | 'held' | KeyPointer)[]> {
  return scatter(
    claims,
    ({ home }) => home,
    async (home, own) => {
      const encoded = own.map(({ name, wanted, lastsMs, pointer }) => ({
        name,
        partition: wanted === home ? undefined : wanted.index,
        lastsMs,
        replaces: pointer?.version,
      }));
      const { result } = await home.call('claim-keys', { token: randomUUID(), claims: encoded });
      return listOf(result);
    },
  );
}

function outcomeOf({ home }: KeyClaim, answer?: true | 'held' | KeyPointer): ClaimOutcome {
  if (answer === true) return 'granted';
  return answer === 'held' ? { heldIn: home } : 'raced';
}
