import type { Partition } from './partition.js';
import { compareBytes } from './scatter.js';
import { listOf } from './scripts/lua-list.js';
import type { Tier } from './scripts/stats.js';
import type { Store } from './store.js';
import { decodeTally, type Tally } from './tally.js';

export type { Tier };

/** Whose outcomes are counted together: one job's, or with no job, those of a kind of work. */
export interface StatsSubject {
  job: string | null;
  kind: 'job' | 'command' | 'http';
}

/** Resolves to the subjects that may have statistics, in the order of their stored names. */
export async function listStats(
  store: Store,
  { job, after }: { job?: string; after?: StatsSubject },
): Promise<{ now: number; tiers: [Tier, ...Tier[]]; subjects: StatsSubject[] }> {
  const name = job === undefined ? undefined : nameOf({ job, kind: 'job' });
  const [home, ...others] = await Promise.all([
    store.home.call('list-stats', { name }),
    ...store.partitions.slice(1).map((partition) => partition.call('list-stats', { name })),
  ]);
  const names = new Set([home, ...others].flatMap(({ result }) => listOf(result.names)));
  const subjects = [...names]
    .filter((one) => !after || compareBytes(one, nameOf(after)) > 0)
    .sort(compareBytes)
    .map(subjectOf);
  return { now: home.now, tiers: home.result.tiers, subjects };
}

/** Resolves to each subject's tallies from all partitions, in no order. */
export async function readTallies(
  store: Store,
  subjects: StatsSubject[],
  tier: Tier,
  since: number,
): Promise<Tally[][]> {
  const names = subjects.map(nameOf);
  const readAll = async (partition: Partition): Promise<string[][]> => {
    const lists: string[][] = [];
    while (lists.length < names.length) {
      const input = { names: names.slice(lists.length), tier: tier.name, since };
      lists.push(...(await partition.call('read-stats', input)).result.map(listOf));
    }
    return lists;
  };
  const parts = await Promise.all(store.partitions.map(readAll));
  return names.map((_, index) =>
    parts
      .flatMap((lists) => lists[index] ?? [])
      .map(decodeTally)
      .filter((tally) => tally !== undefined),
  );
}

const JOB = 'job:';

/** See model/stats.lua. */
function nameOf({ job, kind }: StatsSubject): string {
  if (job !== null) return JOB + job;
  return kind === 'job' ? 'other' : kind;
}

function subjectOf(name: string): StatsSubject {
  if (name === 'command' || name === 'http') return { job: null, kind: name };
  return { job: name.startsWith(JOB) ? name.slice(JOB.length) : null, kind: 'job' };
}
