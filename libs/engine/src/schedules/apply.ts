import {
  type DefinitionSet,
  edgeNames,
  InputError,
  pathOf,
  pathOfResource,
  type Problem,
  quote,
  type Resource,
  type Schedule,
  usesOf,
  within,
  withReferences,
} from '#core';
import {
  type Change,
  changeSchedules,
  readOwned,
  readResources,
  type ResourceChanges,
  type Store,
} from '#redis';
import { changeTo, removal, sameDefinition } from './changes.js';
import { batches, commit, type Decide, survey, untilUncontended } from './commit.js';

export interface ApplyMode {
  /** Also remove what the same owner applied earlier and does not name now. */
  prune?: boolean;
  /** Take over what another owner holds. */
  adopt?: boolean;
  /** Report what would change, and change nothing. */
  dryRun?: boolean;
}

/** Names, by what became of them. Calendars and windows are `calendar:<name>` and `window:<name>`. */
export interface Applied {
  created: string[];
  updated: string[];
  unchanged: string[];
  removed: string[];
}

export interface OwnedSet extends DefinitionSet {
  owner: string;
}

interface Request extends ApplyMode {
  sets: OwnedSet[];
  /** Calendars and windows to remove, whoever owns them. */
  drop?: string[];
}

/** Applies the sets as one, so a definition may move between their owners. */
export function apply(store: Store, request: Request): Promise<Applied> {
  return untilUncontended(() => tryApply(store, request));
}

async function tryApply(store: Store, request: Request): Promise<Applied | undefined> {
  const { sets, prune, dryRun } = request;
  const declared = new Map(
    sets.flatMap(({ owner, schedules }) =>
      [...schedules].map(([name, schedule]) => [name, { owner, schedule }] as const),
    ),
  );
  const owners = new Set(sets.map(({ owner }) => owner));
  const owned = new Set(
    prune ? (await Promise.all([...owners].map((one) => readOwned(store, one)))).flat() : [],
  );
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

  const decide: Decide = (name, stored, now) => {
    const declaration = declared.get(name);
    if (declaration) {
      const path = pathOf(name, declaration.schedule);
      const schedule = within(path, () => withReferences(declaration.schedule, resources.current));
      return mayTake(stored?.owner, path)
        ? changeTo(name, { ...declaration, schedule }, stored, now)
        : undefined;
    }
    if (!stored) return undefined;
    const { definition, owner } = stored;
    const dropped = definition.edge && resources.touched.has(`window:${definition.edge.window}`);
    if (dropped || (owned.has(name) && owners.has(owner))) return removal(stored, now);
    return changeTo(name, { owner, schedule: refreshed(name, definition, resources) }, stored, now);
  };

  // All is checked before anything is written, so that a conflict applies nothing.
  const pending: string[] = [];
  for (const batch of batches([
    ...new Set([...declared.keys(), ...owned, ...resources.affected]),
  ])) {
    for (const { name } of (await survey(store, batch, decide)).changes) pending.push(name);
  }
  const [first = [], ...others] = dryRun ? [pending] : batches(pending);
  const { now, changes } = await survey(store, first, decide);
  if (conflicts.length > 0) {
    throw new InputError(
      [...new Map(conflicts.map((one) => [one.path.join(), one])).values()],
      'OwnerConflict',
    );
  }
  const writes = changes.length > 0 || resources.changes?.writes.length;
  if (!dryRun && writes && !(await changeSchedules(store, now, changes, resources.changes)))
    return undefined;
  return summarize(
    [...declared.keys()],
    changes.concat(await commit(store, others.flat(), decide)),
    resources.applied,
  );
}

interface Resolved {
  /** The calendars and windows that matter here, as they will be. */
  current: Map<string, Resource>;
  /** The ids of those that are declared or removed. */
  touched: Set<string>;
  /** The schedules that use them, or are their windows' jobs. */
  affected: string[];
  changes?: ResourceChanges;
  applied: Applied;
}

async function resolve(
  store: Store,
  { sets, prune, drop = [] }: Request,
  used: string[],
  mayTake: (holder: string | undefined, path: Problem['path']) => boolean,
): Promise<Resolved> {
  const declared = new Map(
    sets.flatMap(({ owner, resources }) =>
      [...resources].map(([id, definition]) => [id, { owner, definition }] as const),
    ),
  );
  const applied: Applied = { created: [], updated: [], unchanged: [], removed: [] };
  const ids = [...new Set([...declared.keys(), ...used, ...drop])];
  const tags = prune ? sets.map(({ owner }) => `owner:${owner}` as const) : [];
  if (ids.length + tags.length === 0)
    return { current: new Map(), touched: new Set(), affected: [], applied };

  const { resources, revisions } = await readResources(store, { ids, tags });
  const stored = new Map(resources.map((resource) => [resource.id, resource]));
  const current = new Map(resources.map(({ id, definition }) => [id, definition]));
  const writes: ResourceChanges['writes'] = [];
  for (const [id, to] of declared) {
    const old = stored.get(id);
    const same = old?.owner === to.owner && sameDefinition(old.definition, to.definition);
    if (!same && mayTake(old?.owner, pathOfResource(id))) writes.push({ id, to });
    applied[same ? 'unchanged' : old ? 'updated' : 'created'].push(id);
    current.set(id, to.definition);
  }
  for (const { id, owner } of resources) {
    if (!drop.includes(id) && (declared.has(id) || !tags.includes(`owner:${owner}`))) continue;
    writes.push({ id });
    applied.removed.push(id);
    current.delete(id);
  }

  const touched = [...declared.keys(), ...applied.removed];
  const { users } = await readResources(store, { usersOf: touched });
  const edges = touched
    .map(pathOfResource)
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
function refreshed(name: string, schedule: Schedule, { current, touched }: Resolved): Schedule {
  const resources = new Map<string, Resource>();
  for (const [id, copy] of Object.entries(schedule.references ?? {})) {
    const resource = touched.has(id) ? current.get(id) : copy;
    if (resource) resources.set(id, resource);
    else
      throw new InputError([
        {
          path: pathOfResource(id),
          message: `cannot be removed, as the schedule ${quote(name)} uses it`,
        },
      ]);
  }
  return withReferences(schedule, resources);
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
