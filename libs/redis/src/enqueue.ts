import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CronledgerError, groupBy, type JobWork, type Template } from '#core';
import { claimKeys } from './key-owners.js';
import type { Partition } from './partition.js';
import type { KeyStanding } from './scripts/key-owners.js';
import type { Timing } from './scripts/runs.js';
import type { InputOf } from './scripts/scripts.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

/** What `enqueue` resolves to. */
export interface Enqueued {
  /** The run's id. */
  id: string;
  /** False when the key was taken, or a debounced run was replaced; `id` is then that run's. */
  created: boolean;
}

export interface RunRequest {
  template: Template;
  timing: Timing;
}

/** Where to send the runs of one call that share a key. */
interface Route {
  home: Partition;
  /** Where the run belongs, if no run holds the key. */
  wanted: Partition;
  lastsMs: number;
  heldIn?: Partition;
  reservation?: string;
}

interface Item {
  request: RunRequest;
  /** Its key's route, or just its partition if it has no key or there is only one. */
  place: Route | Partition;
  answer?: Enqueued;
}

interface Undecided {
  route: Route;
  name: string;
  reservation?: string;
}

// One try is enough unless another caller wants the same key in another partition.
const MAX_TRIES = 20;
const LONGEST_PAUSE_MS = 2000;

/**
 * Each partition opens its runs in one step and in the order given, once it owns all of their keys.
 * Those without a group or a key all go to the same one.
 */
export async function enqueueRuns(store: Store, requests: RunRequest[]): Promise<Enqueued[]> {
  const items = place(store, requests);
  const startedAt = performance.now();
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    let undecided = await openAll(items);
    if (undecided.length > 0) {
      await reroute(store, undecided);
      undecided = await openAll(items);
    }
    if (undecided.length === 0) return items.map(({ answer }) => answer as Enqueued);
    // Callers who undo each other's claims must fall out of step, however long their tries take.
    await sleep(Math.random() * Math.min(performance.now() - startedAt, LONGEST_PAUSE_MS));
  }
  throw new CronledgerError(
    'Contended',
    'other processes keep enqueueing these keys with other groups; try again',
  );
}

/** As commands/enqueue.lua takes it, with a new id. */
export function encodeRequest(
  partition: Partition,
  { template, timing }: RunRequest,
): InputOf<'enqueue'>['runs'][number] {
  const { policy, ...encoded } = encodeTemplate(template);
  // Lua would make a table of an empty one.
  const given = Object.keys(policy).length > 0 ? policy : undefined;
  return { id: partition.newRunId(), ...encoded, policy: given, ...timing };
}

/** Whether its key may have to be claimed first, so that a later call could overtake it. */
export function mayNeedClaim(store: Store, request: RunRequest): boolean {
  const route = request.template.group === undefined ? undefined : routeOf(store, request);
  return route !== undefined && route.wanted !== route.home;
}

function place(store: Store, requests: RunRequest[]): Item[] {
  const any = store.nextPartition();
  const routes = new Map<string, Route>();
  return requests.map((request) => {
    const { template, timing } = request;
    const route = routeOf(store, request);
    if (!route) {
      const { group } = template;
      return { request, place: group === undefined ? any : store.partitionOfGroup(group) };
    }
    const id = JSON.stringify([(template.work as JobWork).job, timing.key, timing.debounce?.key]);
    const shared = routes.get(id) ?? route;
    routes.set(id, shared);
    // The run is that of the first request with a key, and of the last with a debounce key.
    return { request, place: timing.debounce ? Object.assign(shared, route) : shared };
  });
}

function routeOf(store: Store, { template, timing }: RunRequest): Route | undefined {
  const key = timing.key ?? timing.debounce?.key;
  if (key === undefined || store.partitions.length === 1) return undefined;
  const home = store.partitionOfKey((template.work as JobWork).job, key);
  // The first release looks for a key only in its home.
  const staysHome = template.group === undefined || (home.version ?? store.home.version) === 1;
  const wanted = staysHome ? home : store.partitionOfGroup(template.group as string);
  return { home, wanted, lastsMs: timing.keyTtlMs ?? timing.delayMs ?? 0 };
}

function partitionOf({ place }: Item): Partition {
  return 'wanted' in place ? (place.heldIn ?? place.wanted) : place;
}

function standingOf({ home, wanted, heldIn, reservation }: Route): KeyStanding {
  if (heldIn) return { ifHeld: true };
  return wanted === home ? {} : { away: true, reservation };
}

async function openAll(items: Item[]): Promise<Undecided[]> {
  const pending = items.filter(({ answer }) => !answer);
  const batches = [...groupBy(pending, partitionOf)];
  return (await Promise.all(batches.map((batch) => open(...batch)))).flat();
}

/** Gives every item its answer, or else none, and resolves to the keys that are in the way. */
async function open(partition: Partition, items: Item[]): Promise<Undecided[]> {
  let token: string | undefined;
  const runs = items.map(({ request, place }) => {
    const run = encodeRequest(partition, request);
    if (!('wanted' in place)) return run;
    token ??= randomUUID();
    return Object.assign(run, standingOf(place));
  });
  const { result } = await partition.call('enqueue', { runs, token });
  if ('undecided' in result) {
    return result.undecided.map(({ index, ...key }) => ({
      ...key,
      route: items[index - 1]?.place as Route,
    }));
  }
  for (const [index, { id }] of runs.entries()) {
    const answer = result[index];
    (items[index] as Item).answer =
      typeof answer === 'string' ? { id: answer, created: false } : { id, created: true };
  }
  return [];
}

async function reroute(store: Store, undecided: Undecided[]): Promise<void> {
  const claims = undecided.filter(({ route }) => !route.heldIn);
  // A key that has come free since it was found held starts again from its wanted partition.
  for (const { route } of undecided) route.heldIn = undefined;
  const outcomes = await claimKeys(
    store,
    claims.map(({ name, route }) => ({ name, ...route })),
  );
  for (const [index, { route, reservation }] of claims.entries()) {
    const outcome = outcomes[index];
    route.reservation = outcome === 'granted' ? reservation : undefined;
    route.heldIn = typeof outcome === 'object' ? outcome.heldIn : undefined;
  }
}
