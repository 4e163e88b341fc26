import {
  readDownstream,
  readNamed,
  readRunSummaries,
  readSchedule,
  type RunSummary,
  type Store,
} from '#redis';
import { noSuchSchedule } from '../schedules/find.js';
import { type ScheduleStatus, statusOf } from '../schedules/status.js';

/** A schedule and those that `after` links it with, directly or through others. */
export interface ScheduleGraph {
  /** Nearest first, each with its latest run that is due. Their `upstreams` are the edges. */
  schedules: (ScheduleStatus & { latest: RunSummary | null })[];
  /** Whether there are more than the 50 that are listed. */
  partial: boolean;
}

const MAX_SCHEDULES = 50;

// Enough to see past a few runs that are not due yet.
const RUNS_READ = 3;

export async function connectedSchedules(store: Store, name: string): Promise<ScheduleGraph> {
  const { now, stored } = await readSchedule(store, name);
  if (!stored) throw await noSuchSchedule(store, name);
  const [found, seen] = [[stored], new Set([name])];
  let partial = false;
  for (let reached = [stored]; reached.length > 0 && !partial;) {
    const names = reached.map((one) => one.name);
    const linked = new Set([
      ...reached.flatMap(({ definition }) => definition.after ?? []),
      ...[...(await readDownstream(store, names, MAX_SCHEDULES)).values()].flat(),
    ]);
    const unseen = [...linked].filter((one) => !seen.has(one));
    const next = unseen.slice(0, MAX_SCHEDULES - seen.size);
    partial = next.length < unseen.length;
    for (const one of next) seen.add(one);
    reached = await readNamed(store, next);
    found.push(...reached);
  }
  const names = found.map((one) => one.name);
  const runs = await readRunSummaries(store, names, 0, RUNS_READ);
  return {
    schedules: found.map((one, index) => ({
      ...statusOf(one, now),
      latest: runs[index]?.findLast(({ state }) => state !== 'scheduled') ?? null,
    })),
    partial,
  };
}
