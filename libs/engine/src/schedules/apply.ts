import {
  batches,
  InputError,
  kindOf,
  pathOf,
  type Problem,
  quote,
  usesOf,
  within,
  withReferences,
} from '#core';
import {
  type Change,
  changeSchedules,
  type GraphRead,
  type Partition,
  readOwned,
  type Store,
} from '#redis';
import { THIS_PROCESS } from '../caller.js';
import { deliverAll } from '../upstreams/ask.js';
import {
  checkAfter,
  checkRemoval,
  type Intent,
  requireFormat,
  stillWaitedFor,
} from '../upstreams/graph.js';
import { changeTo, removal } from './changes.js';
import { BATCH, commitTo, type Decide, decideChanges, untilUncontended } from './commit.js';
import { withCutover } from './cutover.js';
import { forecast } from './forecast.js';
import type { Applied, Request } from './request.js';
import { refreshed, resolve } from './calendars-and-windows.js';

/** Applies the sets as one, so a definition may move between their owners. */
export async function apply(store: Store, request: Request): Promise<Applied> {
  const owners = request.sets.map(({ owner }) => owner);
  const others =
    store.partitions.length > 1
      ? await Promise.all(store.partitions.map((one) => readOwned(one, owners)))
      : [];
  const cutovers = others.flatMap((held) => held.cutovers);
  const each = (mode: Partial<Request>): Promise<Applied[]> =>
    Promise.all(
      store.partitions.map((partition) =>
        applyTo(store, partition, { ...request, cutovers, ...mode }),
      ),
    );
  // A refusal in one partition must not find another already written.
  if (store.partitions.length > 1 && !request.dryRun) await each({ dryRun: true, checking: true });
  const parts = await each({});
  const union = (kind: Exclude<keyof Applied, 'forecast' | 'notices'>): string[] => [
    ...new Set(parts.flatMap((part) => part[kind])),
  ];
  const applied = {
    created: union('created'),
    updated: union('updated'),
    unchanged: union('unchanged'),
    removed: union('removed'),
  };
  return request.dryRun
    ? { ...applied, forecast: parts.flatMap((part) => part.forecast ?? []) }
    : applied;
}

/** A partition takes its own share of the schedules, and a copy of every calendar and window. */
export async function applyTo(
  store: Store,
  partition: Partition,
  request: Request,
): Promise<Applied> {
  const sets = request.sets.map((set) => ({
    ...set,
    schedules: new Map(
      [...set.schedules].filter(([name]) => store.partitionOf(name) === partition),
    ),
  }));
  const applied = await untilUncontended(() =>
    tryApply(partition, { ...request, sets }, (owned) =>
      checkGraph(store, partition, request, owned),
    ),
  );
  // Another partition hears of a new dependent through the relay, and must refuse a removal from now on.
  const waits = sets.some(({ schedules }) => [...schedules.values()].some(({ after }) => after));
  if (waits && store.partitions.length > 1 && !request.dryRun) await deliverAll(store);
  return applied;
}

/** Checks `after` across all partitions, and takes out of `owned` what is not to be pruned after all. */
async function checkGraph(
  store: Store,
  partition: Partition,
  { sets, prune, restore, replicas }: Request,
  owned: Set<string>,
): Promise<GraphRead | undefined> {
  const declared = new Map(sets.flatMap(({ schedules }) => [...schedules]));
  requireFormat(partition, declared);
  // Another process may be about to put the upstreams back.
  if (restore) return undefined;
  const owners = new Set(prune ? sets.map(({ owner }) => owner) : []);
  const intent: Intent = { declared, removes: ({ owner }) => owners.has(owner) };
  const pruned = (): string[] => [...owned].filter((name) => !declared.has(name));
  // Replicas prune in the background, where a refusal would hold up all their other changes.
  for (const [name, why] of replicas ? await stillWaitedFor(store, pruned(), intent) : []) {
    owned.delete(name);
    partition.logger.warn({ schedule: name }, why);
  }
  return {
    upstreams: await checkAfter(
      store,
      partition,
      replicas ? { declared, removes: () => false } : intent,
    ),
    released: await checkRemoval(store, pruned(), intent),
  };
}

async function tryApply(
  partition: Partition,
  request: Request,
  readGraph: (owned: Set<string>) => Promise<GraphRead | undefined>,
): Promise<Applied | undefined> {
  const { sets, prune, dryRun, restore, caller = THIS_PROCESS } = request;
  const declared = new Map(
    sets.flatMap(({ owner, schedules }) =>
      [...schedules].map(([name, schedule]) => [name, { owner, schedule }] as const),
    ),
  );
  const owners = new Set(sets.map(({ owner }) => owner));
  const held = await readOwned(partition, [...owners], prune);
  const owned = new Set(held.names);
  const graph = await readGraph(owned);
  const conflicts: Problem[] = [];
  const mayTake = (holder: string | undefined, path: Problem['path']): boolean => {
    if (holder === undefined || owners.has(holder)) return true;
    if (request.insistOn?.has(String(path[1])) === false) return false;
    if (request.adopt) return true;
    conflicts.push({
      path,
      message: `owned by ${quote(holder)}; take it over with --adopt or "adopt: true", or use another name`,
    });
    return false;
  };
  const calendarsAndWindows = await resolve(
    partition,
    request,
    [...declared.values()].flatMap(({ schedule }) => usesOf(schedule)),
    mayTake,
  );

  const choose: Decide = (name, stored, now, recent) => {
    const declaration = declared.get(name);
    if (restore && (stored ?? declaration?.schedule.oneOff)) return undefined;
    if (declaration) {
      const path = pathOf(name, declaration.schedule);
      const schedule = within(path, () =>
        withReferences(declaration.schedule, calendarsAndWindows.current),
      );
      return mayTake(stored?.owner, path)
        ? changeTo(
            name,
            {
              ...declaration,
              schedule: withCutover(schedule, stored, {
                given: request.startAt,
                ofOwners: held.cutovers.concat(request.cutovers ?? []),
                now,
              }),
            },
            stored,
            now,
            recent,
          )
        : undefined;
    }
    if (!stored) return undefined;
    const { definition, owner } = stored;
    const dropped =
      definition.edge && calendarsAndWindows.touched.has(`window:${definition.edge.window}`);
    if (dropped || (owned.has(name) && owners.has(owner))) return removal(stored, now);
    return changeTo(
      name,
      { owner, schedule: refreshed(name, definition, calendarsAndWindows) },
      stored,
      now,
      recent,
    );
  };

  const decide: Decide = (name, stored, now, recent) => {
    const change = choose(name, stored, now, recent);
    for (const work of change ? [stored?.definition, change.to?.definition] : [])
      if (work) caller.check(kindOf(work));
    if (restore && change?.to) change.to.startRun = undefined;
    return change;
  };

  // All is checked before anything is written, so that a conflict applies nothing.
  const pending: string[] = [];
  const concerned = new Set([...declared.keys(), ...owned, ...calendarsAndWindows.affected]);
  for (const batch of batches([...concerned], BATCH)) {
    for (const { name } of (await decideChanges(partition, batch, decide)).changes)
      pending.push(name);
  }
  const [first = [], ...others] = dryRun ? [pending] : batches(pending, BATCH);
  const { now, changes, stored } = await decideChanges(partition, first, decide);
  if (conflicts.length > 0) {
    throw new InputError(
      [...new Map(conflicts.map((one) => [one.path.join(), one])).values()],
      'OwnerConflict',
    );
  }
  const writes = changes.length > 0 || calendarsAndWindows.changes?.writes.length;
  if (
    !dryRun &&
    writes &&
    !(await changeSchedules(partition, now, changes, {
      by: caller.name,
      calendarsAndWindows: calendarsAndWindows.changes,
      replicas: request.replicas,
      graph,
    }))
  )
    return undefined;
  const applied = summarize(
    [...declared.keys()],
    changes.concat(await commitTo(partition, others.flat(), decide, caller.name)),
    calendarsAndWindows.applied,
  );
  if (!dryRun || request.checking) return applied;
  return {
    ...applied,
    forecast: forecast(changes.map((change) => ({ change, stored: stored.get(change.name), now }))),
  };
}

function summarize(declared: string[], changes: Change[], calendarsAndWindows: Applied): Applied {
  const changed = new Set(changes.map(({ name }) => name));
  const where = (test: (change: Change) => boolean): string[] =>
    changes.filter(test).map(({ name }) => name);
  return {
    created: where(({ revision }) => revision === undefined).concat(calendarsAndWindows.created),
    updated: where(({ revision, owner }) => revision !== undefined && owner !== undefined).concat(
      calendarsAndWindows.updated,
    ),
    unchanged: declared.filter((name) => !changed.has(name)).concat(calendarsAndWindows.unchanged),
    removed: where(({ owner }) => owner === undefined).concat(calendarsAndWindows.removed),
  };
}
