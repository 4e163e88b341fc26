import { CronledgerError, InputError, type Problem, quote, sectionOf } from '#core';
import {
  type Change,
  changeSchedules,
  readOwned,
  readSchedules,
  type Store,
  type StoredSchedule,
} from '#redis';
import { changeTo, type Declaration, removal } from './changes.js';

export interface ApplyMode {
  /** Also remove what the same owner applied earlier and does not name now. */
  prune?: boolean;
  /** Take over schedules that another owner holds. */
  adopt?: boolean;
  /** Report what would change, and change nothing. */
  dryRun?: boolean;
}

/** The names of the schedules, by what became of them. */
export interface Applied {
  created: string[];
  updated: string[];
  unchanged: string[];
  removed: string[];
}

type Decide = (name: string, stored: StoredSchedule | undefined, now: number) => Change | undefined;

// This many changes are one atomic step. More would keep Redis from renewing leases in time.
const BATCH = 5000;
const MAX_TRIES = 20;

export async function apply(
  store: Store,
  declared: Map<string, Declaration>,
  owners: string[],
  { prune, adopt, dryRun }: ApplyMode,
): Promise<Applied> {
  const owned = prune ? await Promise.all(owners.map((owner) => readOwned(store, owner))) : [];
  const names = [...new Set([...declared.keys(), ...owned.flat()])];

  const conflicts: Problem[] = [];
  const decide: Decide = (name, stored, now) => {
    const declaration = declared.get(name);
    const ours = !stored || owners.includes(stored.owner);
    if (!declaration) return stored && ours ? removal(stored, now) : undefined;
    if (ours || adopt) return changeTo(name, declaration, stored, now);
    const message = `owned by ${quote(stored.owner)}; pass --adopt to take it over, or use another name`;
    conflicts.push({ path: [sectionOf(declaration.schedule), name], message });
    return undefined;
  };
  const refuseConflicts = (): void => {
    if (conflicts.length > 0) throw new InputError(conflicts, 'OwnerConflict');
  };

  // All is checked before anything is written, so that a conflict applies nothing.
  let changes: Change[] = [];
  for (const batch of batches(names)) changes.push(...(await survey(store, batch, decide)).changes);
  refuseConflicts();

  if (!dryRun) {
    const pending = batches(changes.map(({ name }) => name));
    changes = [];
    for (const batch of pending)
      changes.push(...(await commit(store, batch, decide, refuseConflicts)));
  }
  return summarize(declared, changes);
}

/** Returns whether there was such a schedule. */
export async function remove(store: Store, name: string): Promise<boolean> {
  const changes = await commit(
    store,
    [name],
    (_name, stored, now) => stored && removal(stored, now),
  );
  return changes.length > 0;
}

async function survey(
  store: Store,
  names: string[],
  decide: Decide,
): Promise<{ now: number; changes: Change[] }> {
  const { now, result } = await readSchedules(store, { names });
  const stored = new Map(result.map((schedule) => [schedule.name, schedule]));
  return { now, changes: names.flatMap((name) => decide(name, stored.get(name), now) ?? []) };
}

/** Decides afresh and writes, again and again while others get in between. */
async function commit(
  store: Store,
  names: string[],
  decide: Decide,
  check?: () => void,
): Promise<Change[]> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { now, changes } = await survey(store, names, decide);
    check?.();
    if (changes.length === 0 || (await changeSchedules(store, now, changes))) return changes;
  }
  throw new CronledgerError(
    'Contended',
    'another process keeps changing these schedules; try again',
  );
}

function summarize(declared: Map<string, Declaration>, changes: Change[]): Applied {
  const changed = new Set(changes.map(({ name }) => name));
  const where = (test: (change: Change) => boolean): string[] =>
    changes.filter(test).map(({ name }) => name);
  return {
    created: where(({ revision }) => revision === undefined),
    updated: where(({ revision, owner }) => revision !== undefined && owner !== undefined),
    unchanged: [...declared.keys()].filter((name) => !changed.has(name)),
    removed: where(({ owner }) => owner === undefined),
  };
}

function batches(names: string[]): string[][] {
  return Array.from({ length: Math.ceil(names.length / BATCH) }, (_, index) =>
    names.slice(index * BATCH, (index + 1) * BATCH),
  );
}
