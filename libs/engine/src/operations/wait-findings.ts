import { plural } from '#core';
import { listOf, readParents, readWait, type Store } from '#redis';
import { type Finding, ok, problem } from './diagnostics.js';

/** One run's wait for another: for its child, behind it in an ordered group, or for a key or a lock. */
interface Link {
  from: string;
  to: string;
  why: 'child' | 'ordered' | 'active';
}

const MAX_PARENTS = 1000;
const MAX_READS = 5000;
const MAX_FINDINGS = 10;
const LINKS_NAMED = 6;
const BATCH = 100;

/** Finds runs that wait for each other. Only a wait for children can close such a cycle, so it starts from the parents. */
export async function waitFindings(store: Store): Promise<Finding[]> {
  const parents = await readParents(store, Math.ceil(MAX_PARENTS / store.partitions.length));
  const { links, followed } = await followWaits(store, parents.first);
  const findings = [];
  for (const cycle of cyclesAmong(links).slice(0, MAX_FINDINGS))
    if (await stillHolds(store, cycle)) findings.push(findingOf(cycle));
  if (findings.length > 0) return findings;
  const among =
    followed < parents.count ? `, among ${followed} of ${plural(parents.count, 'parent')}` : '';
  return [ok('waits', `no runs wait for each other${among}`)];
}

async function linksOf(store: Store, from: string): Promise<Link[]> {
  const { waits, held, blockers } = await readWait(store, from);
  const linked = (ids: string[], why: Link['why']): Link[] => ids.map((to) => ({ from, to, why }));
  if (waits.length > 0)
    return linked(
      waits.flatMap(({ children }) => listOf(children)),
      'child',
    );
  const behind = held?.limit === 'ordered' ? listOf(held.behind ?? []) : [];
  return [...linked(behind, 'ordered'), ...linked(blockers, 'active')];
}

/** Follows a few parents at a time to the end, so that the limit on reads leaves out whole ones. */
async function followWaits(
  store: Store,
  parents: string[],
): Promise<{ links: Map<string, Link[]>; followed: number }> {
  const links = new Map<string, Link[]>();
  for (let followed = 0; followed < parents.length; followed += BATCH) {
    const pending = parents.slice(followed, followed + BATCH);
    while (pending.length > 0) {
      if (links.size >= MAX_READS) return { links, followed };
      const unread = [...new Set(pending.splice(-BATCH))].filter((id) => !links.has(id));
      await Promise.all(
        unread.map(async (id) => {
          const own = await linksOf(store, id);
          links.set(id, own);
          pending.push(...own.map(({ to }) => to));
        }),
      );
    }
  }
  return { links, followed: parents.length };
}

/** At most one that returns to each run, as all of a parent's children may be behind it. */
function cyclesAmong(links: Map<string, Link[]>): Link[][] {
  const cycles = new Map<string, Link[]>();
  const seen = new Set<string>();
  for (const start of links.keys()) {
    if (seen.has(start)) continue;
    // No recursion, as a chain of parents can be deeper than the stack.
    const path: Link[] = [];
    const depths = new Map([[start, 0]]);
    const untried = [[...(links.get(start) ?? [])]];
    seen.add(start);
    while (untried.length > 0) {
      const link = untried.at(-1)?.shift();
      if (!link) {
        untried.pop();
        depths.delete(path.pop()?.to ?? start);
      } else if (depths.has(link.to)) {
        if (!cycles.has(link.to)) cycles.set(link.to, [...path.slice(depths.get(link.to)), link]);
      } else if (!seen.has(link.to)) {
        seen.add(link.to);
        depths.set(link.to, path.push(link));
        untried.push([...(links.get(link.to) ?? [])]);
      }
    }
  }
  return [...cycles.values()];
}

/** The links were read at different times, so they may never have held together. */
async function stillHolds(store: Store, cycle: Link[]): Promise<boolean> {
  const holds = async ({ from, to }: Link): Promise<boolean> =>
    (await linksOf(store, from)).some((link) => link.to === to);
  return (await Promise.all(cycle.map(holds))).every(Boolean);
}

const WORDS: Record<Link['why'], string> = {
  child: 'waits for its child',
  ordered: 'is in an ordered group behind',
  active: 'shares a debounce key, a schedule or its work with the unfinished',
};

const PREVENTIONS: Record<Link['why'], string> = {
  child: 'give no child the key of its parent, or of a run that waits for that parent',
  ordered: "put children in another group or queue than their ancestors' ordered one",
  active: 'give no child the debounce key of an ancestor',
};

function findingOf(cycle: Link[]): Finding {
  const first = cycle[0] as Link;
  const { why } = cycle.find((link) => link.why !== 'child') ?? first;
  const named = cycle.slice(0, LINKS_NAMED).map((link) => `${WORDS[link.why]} ${link.to}`);
  const rest = cycle.length > LINKS_NAMED ? `, and so on back to ${first.from}` : '';
  const chain =
    cycle.length === 1
      ? "waits for itself, as it holds its own child's key"
      : named.join(', which ') + rest;
  return problem(
    'waits',
    `a wait can never end: ${first.from} ${chain}`,
    `end it with "cronledger cancel ${first.from}", and ${PREVENTIONS[why]}`,
  );
}
