import { type Problem, quote } from '../errors.js';
import { suggest } from '../spelling.js';
import type { Schedule } from './schedule.js';

/** Schedules by name, of which only the upstreams matter. */
export type Graph = ReadonlyMap<string, { after?: readonly string[] }>;

/** The names in levels, each after the levels of its upstreams. Those in or behind a cycle are left out. */
export function levelsOf(graph: Graph): string[][] {
  const unplaced = new Map<string, number>();
  const dependents = new Map<string, string[]>();
  for (const [name, { after = [] }] of graph) {
    const upstreams = after.filter((upstream) => graph.has(upstream));
    unplaced.set(name, upstreams.length);
    for (const upstream of upstreams)
      if (!dependents.get(upstream)?.push(name)) dependents.set(upstream, [name]);
  }
  const isFreed = (name: string): boolean =>
    unplaced.set(name, (unplaced.get(name) ?? 0) - 1).get(name) === 0;
  const levels: string[][] = [];
  let level = [...graph.keys()].filter((name) => unplaced.get(name) === 0);
  while (level.length > 0) {
    levels.push(level);
    level = level.flatMap((name) => dependents.get(name) ?? []).filter(isFreed);
  }
  return levels;
}

/** Cycles that share no schedule. In each, a name comes after the next, and the last after the first. */
export function cyclesIn(graph: Graph): string[][] {
  const placed = new Set(levelsOf(graph).flat());
  const isStuck = (name: string): boolean => graph.has(name) && !placed.has(name);
  const seen = new Set<string>();
  return [...graph.keys()].filter(isStuck).flatMap((start) => {
    const path: string[] = [];
    let name: string | undefined = start;
    for (; name !== undefined && !seen.has(name); name = graph.get(name)?.after?.find(isStuck)) {
      seen.add(name);
      path.push(name);
    }
    return name !== undefined && path.includes(name) ? [path.slice(path.indexOf(name))] : [];
  });
}

export function describeCycle(cycle: string[]): string {
  return [...cycle, cycle[0]].map(quote).join(' after ');
}

/** Whether another schedule can wait for it. A one-off job or a window's job has no ticks of its own. */
export function hasOwnTicks({ cron, every, at, edge }: Schedule): boolean {
  return !edge && (cron ?? every ?? at) !== undefined;
}

/**
 * What is wrong with the `after` of the declared schedules. `others` has the rest that they lead to.
 * The names that neither has come apart, as whoever asks may not know every schedule.
 */
export function checkUpstreams(
  declared: ReadonlyMap<string, Schedule>,
  others: ReadonlyMap<string, Schedule> = new Map(),
): { problems: Problem[]; unknown: Problem[] } {
  const [problems, unknown]: [Problem[], Problem[]] = [[], []];
  const dependents = [...declared].filter(([, { after }]) => after);
  if (dependents.length === 0) return { problems, unknown };

  const all = new Map([...declared, ...others]);
  for (const [name, { after = [] }] of dependents) {
    for (const [index, upstream] of after.entries()) {
      const path = ['schedules', name, 'after', index];
      const found = all.get(upstream);
      if (!found) {
        // A suggestion looks at every name.
        const known = unknown.length < 10 ? [...all.keys()].filter((one) => one !== name) : [];
        const fix = suggest(upstream, known, 'define it too, or apply it first');
        unknown.push({ path, message: `unknown schedule ${quote(upstream)}; ${fix}` });
      } else if (!hasOwnTicks(found)) {
        const message = `${quote(upstream)} has no ticks to wait for; name a schedule with "cron", "every" or "at"`;
        problems.push({ path, message });
      }
    }
  }
  for (const cycle of cyclesIn(all)) {
    const name = cycle.find((one) => declared.has(one));
    const message = `this makes a cycle, in which nothing could start: ${describeCycle(cycle)}`;
    if (name !== undefined) problems.push({ path: ['schedules', name, 'after'], message });
  }
  return { problems, unknown };
}
