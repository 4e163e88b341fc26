// Keeps the schedules' `after` sound: no cycle, and no name of a schedule that is not there.
import { checkUpstreams, CronledgerError, InputError, quote, type Schedule } from '#core';
import {
  type GraphRead,
  type Partition,
  readDownstream,
  readNamed,
  type Store,
  type StoredSchedule,
} from '#redis';
import { nameSome } from '../operations/diagnostics.js';

/** What a call is about to do, in all partitions. */
export interface Intent {
  declared: ReadonlyMap<string, Schedule>;
  /** Whether it removes a schedule that it does not declare. */
  removes: (stored: StoredSchedule) => boolean;
}

/** Processes of the first release would start a tick without regard to its upstreams. */
export function requireFormat(partition: Partition, declared: Intent['declared']): void {
  const [name] = (partition.version === 1 && [...declared].find(([, { after }]) => after)) || [];
  if (name === undefined) return;
  throw new CronledgerError(
    'WrongState',
    `${quote(name)} cannot have "after" yet: this ledger is still in format 1, so processes of release 0.1 may be alive, and they would not wait; ` +
      'keep a new producer or worker running until it logs "upgraded the ledger", an hour after the last old process has gone',
  );
}

/** Refuses a cycle or an unknown name. Resolves to what it read in the partition, for its change to check. */
export async function checkAfter(
  store: Store,
  partition: Partition,
  { declared, removes }: Intent,
): Promise<GraphRead['upstreams']> {
  const revisions = new Map<string, number | undefined>();
  const others = new Map<string, Schedule>();
  for (let reached = [...declared.values()]; reached.length > 0;) {
    const names = [...new Set(reached.flatMap(({ after = [] }) => after))].filter(
      (name) => !revisions.has(name),
    );
    reached = [];
    for (const name of names) revisions.set(name, undefined);
    for (const stored of await readNamed(store, names)) {
      revisions.set(stored.name, stored.revision);
      if (declared.has(stored.name) || removes(stored)) continue;
      others.set(stored.name, stored.definition);
      reached.push(stored.definition);
    }
  }
  const { problems, unknown } = checkUpstreams(declared, others);
  if (problems.length + unknown.length > 0) throw new InputError([...unknown, ...problems]);
  return [...revisions]
    .filter(([name]) => store.partitionOf(name) === partition)
    .map(([name, revision]) => ({ name, revision }));
}

/** For schedules that are to be removed: those that would go on waiting for each, and all that would not. */
async function dependentsOf(
  store: Store,
  names: string[],
  { declared, removes }: Intent,
): Promise<{ staying: Map<string, string[]>; released: string[] }> {
  const listed = await readDownstream(store, names);
  const released = [...new Set([...listed.values()].flat())];
  const removed = new Set(names);
  const staying = new Map<string, string[]>();
  const remaining = (await readNamed(store, released))
    .filter((stored) => !declared.has(stored.name) && !removes(stored))
    .map(({ name, definition }) => [name, definition] as const);
  for (const [name, { after = [] }] of [...remaining, ...declared]) {
    for (const upstream of after.filter((one) => removed.has(one)))
      if (!staying.get(upstream)?.push(name)) staying.set(upstream, [name]);
  }
  return { staying, released };
}

function describeWaitedFor(name: string, dependents: string[]): string {
  const { length: count } = dependents;
  const named = nameSome({ count, first: dependents.map((schedule) => ({ schedule })) });
  return `cannot remove ${quote(name)}, as ${named} ${count === 1 ? 'waits' : 'wait'} for it; take it out of "after" first, or remove both`;
}

/** Refuses to remove a schedule that another would go on waiting for. Resolves to those that would not. */
export async function checkRemoval(
  store: Store,
  names: string[],
  intent: Intent,
): Promise<GraphRead['released']> {
  const { staying, released } = await dependentsOf(store, names, intent);
  const [first] = staying;
  if (first) throw new CronledgerError('WrongState', describeWaitedFor(...first));
  return released;
}

/** Of the schedules that would be pruned, those that must stay for others that do, each with a reason. */
export async function stillWaitedFor(
  store: Store,
  names: string[],
  intent: Intent,
): Promise<Map<string, string>> {
  const kept = new Map<string, string>();
  const removes: Intent['removes'] = (stored) => !kept.has(stored.name) && intent.removes(stored);
  for (;;) {
    const left = names.filter((name) => !kept.has(name));
    const { staying } = await dependentsOf(store, left, { ...intent, removes });
    if (staying.size === 0) return kept;
    for (const [name, dependents] of staying) kept.set(name, describeWaitedFor(name, dependents));
  }
}
