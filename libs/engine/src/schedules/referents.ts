import {
  edgeNames,
  InputError,
  pathOfReferent,
  type Problem,
  quote,
  type Referent,
  type Schedule,
  withReferences,
} from '#core';
import { type Partition, readReferents, type ReferentChanges } from '#redis';
import { sameDefinition } from './changes.js';
import type { Applied, Request } from './request.js';

interface Resolved {
  /** The calendars and windows that matter here, as they will be. */
  current: Map<string, Referent>;
  /** The ids of those that are declared or removed. */
  touched: Set<string>;
  /** The schedules that use them, or are their windows' jobs. */
  affected: string[];
  changes?: ReferentChanges;
  applied: Applied;
}

/** Decides what an apply does to calendars and windows. */
export async function resolve(
  partition: Partition,
  { sets, prune, restore, drop = [] }: Request,
  used: string[],
  mayTake: (holder: string | undefined, path: Problem['path']) => boolean,
): Promise<Resolved> {
  const declared = new Map(
    sets.flatMap(({ owner, referents }) =>
      [...referents].map(([id, definition]) => [id, { owner, definition }] as const),
    ),
  );
  const applied: Applied = { created: [], updated: [], unchanged: [], removed: [] };
  const ids = [...new Set([...declared.keys(), ...used, ...drop])];
  const tags = prune ? sets.map(({ owner }) => `owner:${owner}` as const) : [];
  if (ids.length + tags.length === 0)
    return { current: new Map(), touched: new Set(), affected: [], applied };

  const { referents, revisions } = await readReferents(partition, { ids, tags });
  const stored = new Map(referents.map((referent) => [referent.id, referent]));
  const current = new Map(referents.map(({ id, definition }) => [id, definition]));
  const writes: ReferentChanges['writes'] = [];
  for (const [id, to] of declared) {
    const old = stored.get(id);
    if (old && restore) continue;
    const same = old?.owner === to.owner && sameDefinition(old.definition, to.definition);
    if (!same && mayTake(old?.owner, pathOfReferent(id))) writes.push({ id, to });
    applied[same ? 'unchanged' : old ? 'updated' : 'created'].push(id);
    current.set(id, to.definition);
  }
  for (const { id, owner } of referents) {
    if (!drop.includes(id) && (declared.has(id) || !tags.includes(`owner:${owner}`))) continue;
    writes.push({ id });
    applied.removed.push(id);
    current.delete(id);
  }

  const touched = [...declared.keys(), ...applied.removed];
  const { users } = await readReferents(partition, { usersOf: touched });
  const edges = touched
    .map(pathOfReferent)
    .flatMap(([section, name]) => (section === 'windows' ? edgeNames(name) : []));
  return {
    current,
    touched: new Set(touched),
    affected: [...users, ...edges],
    changes: { revisions, writes },
    applied,
  };
}

/** A stored schedule with new copies of the calendars and windows that are being applied. */
export function refreshed(
  name: string,
  schedule: Schedule,
  { current, touched }: Resolved,
): Schedule {
  const referents = new Map<string, Referent>();
  for (const [id, copy] of Object.entries(schedule.references ?? {})) {
    const referent = touched.has(id) ? current.get(id) : copy;
    if (referent) referents.set(id, referent);
    else
      throw new InputError([
        {
          path: pathOfReferent(id),
          message: `cannot be removed, as the schedule ${quote(name)} uses it`,
        },
      ]);
  }
  return withReferences(schedule, referents);
}
