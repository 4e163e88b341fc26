import {
  InputError,
  kindOf,
  pathOf,
  type Problem,
  quote,
  usesOf,
  within,
  withReferences,
} from '#core';
import { type Change, changeSchedules, readOwned, type Store } from '#redis';
import { changeTo, removal } from './changes.js';
import { batches, commit, type Decide, survey, untilUncontended } from './commit.js';
import { withCutover } from './cutover.js';
import { forecast } from './forecast.js';
import type { Applied, Request } from './request.js';
import { refreshed, resolve } from './resources.js';

/** Applies the sets as one, so a definition may move between their owners. */
export function apply(store: Store, request: Request): Promise<Applied> {
  return untilUncontended(() => tryApply(store, request));
}

async function tryApply(store: Store, request: Request): Promise<Applied | undefined> {
  const { sets, prune, dryRun, restore, guard } = request;
  const declared = new Map(
    sets.flatMap(({ owner, schedules }) =>
      [...schedules].map(([name, schedule]) => [name, { owner, schedule }] as const),
    ),
  );
  const owners = new Set(sets.map(({ owner }) => owner));
  const held = await readOwned(store, [...owners], prune);
  const owned = new Set(held.names);
  const conflicts: Problem[] = [];
  const mayTake = (holder: string | undefined, path: Problem['path']): boolean => {
    if (holder === undefined || owners.has(holder) || request.adopt) return true;
    conflicts.push({
      path,
      message: `owned by ${quote(holder)}; pass --adopt to take it over, or use another name`,
    });
    return false;
  };
  const resources = await resolve(
    store,
    request,
    [...declared.values()].flatMap(({ schedule }) => usesOf(schedule)),
    mayTake,
  );

  const choose: Decide = (name, stored, now) => {
    const declaration = declared.get(name);
    if (restore && (stored ?? declaration?.schedule.oneOff)) return undefined;
    if (declaration) {
      const path = pathOf(name, declaration.schedule);
      const schedule = within(path, () => withReferences(declaration.schedule, resources.current));
      return mayTake(stored?.owner, path)
        ? changeTo(
            name,
            {
              ...declaration,
              schedule: withCutover(schedule, stored, {
                given: request.startAt,
                ofOwners: held.cutovers,
                now,
              }),
            },
            stored,
            now,
          )
        : undefined;
    }
    if (!stored) return undefined;
    const { definition, owner } = stored;
    const dropped = definition.edge && resources.touched.has(`window:${definition.edge.window}`);
    if (dropped || (owned.has(name) && owners.has(owner))) return removal(stored, now);
    return changeTo(name, { owner, schedule: refreshed(name, definition, resources) }, stored, now);
  };

  const decide: Decide = (name, stored, now) => {
    const change = choose(name, stored, now);
    for (const work of change ? [stored?.definition, change.to?.definition] : [])
      if (work) guard?.(kindOf(work));
    if (restore && change?.to) change.to.startRun = undefined;
    return change;
  };

  // All is checked before anything is written, so that a conflict applies nothing.
  const pending: string[] = [];
  for (const batch of batches([
    ...new Set([...declared.keys(), ...owned, ...resources.affected]),
  ])) {
    for (const { name } of (await survey(store, batch, decide)).changes) pending.push(name);
  }
  const [first = [], ...others] = dryRun ? [pending] : batches(pending);
  const { now, changes, stored } = await survey(store, first, decide);
  if (conflicts.length > 0) {
    throw new InputError(
      [...new Map(conflicts.map((one) => [one.path.join(), one])).values()],
      'OwnerConflict',
    );
  }
  const writes = changes.length > 0 || resources.changes?.writes.length;
  if (
    !dryRun &&
    writes &&
    !(await changeSchedules(store, now, changes, resources.changes, request.roster))
  )
    return undefined;
  const applied = summarize(
    [...declared.keys()],
    changes.concat(await commit(store, others.flat(), decide)),
    resources.applied,
  );
  if (!dryRun) return applied;
  return {
    ...applied,
    forecast: forecast(changes.map((change) => ({ change, stored: stored.get(change.name), now }))),
  };
}

function summarize(declared: string[], changes: Change[], resources: Applied): Applied {
  const changed = new Set(changes.map(({ name }) => name));
  const where = (test: (change: Change) => boolean): string[] =>
    changes.filter(test).map(({ name }) => name);
  return {
    created: where(({ revision }) => revision === undefined).concat(resources.created),
    updated: where(({ revision, owner }) => revision !== undefined && owner !== undefined).concat(
      resources.updated,
    ),
    unchanged: declared.filter((name) => !changed.has(name)).concat(resources.unchanged),
    removed: where(({ owner }) => owner === undefined).concat(resources.removed),
  };
}
