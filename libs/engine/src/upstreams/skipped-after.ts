import { isTickId, kindOf, levelsOf, type Run } from '#core';
import {
  readDownstream,
  readNamed,
  readPast,
  scanRuns,
  type SchedulePast,
  type Store,
  type StoredSchedule,
} from '#redis';
import type { Caller } from '../caller.js';
import type { Wanted } from '../schedules/backfill.js';
import { pastTicks, type RangeTick } from '../schedules/past-ticks.js';
import { deliverAll } from './ask.js';
import { latestTickOf } from './latest-tick.js';

/** Whether a schedule's ticks that are to be run again include the one that an instant waits for. */
type Covers = (at: number) => boolean;

/** The ticks that were skipped because of a run, or because of one of those, upstreams first. */
export async function skippedAfter(store: Store, run: Run, caller: Caller): Promise<Wanted[]> {
  if (run.schedule === null || !isTickId(run.idempotencyKey)) return [];
  // A skip may still be on its way.
  await deliverAll(store);
  const from = Date.parse(run.scheduledAt);
  const again = new Map([[run.schedule, covering(await readPast(store, run.schedule), [from])]]);
  const wanted: Wanted[] = [];
  for (const name of levelsOf(await downstreamOf(store, run.schedule)).flat()) {
    const { stored, ...rest } = await readPast(store, name);
    if (!stored) continue;
    const past = { ...rest, stored };
    const ticks = await skippedFor(store, past, again, from);
    if (ticks.length === 0) continue;
    caller.check(kindOf(stored.definition));
    wanted.push({ name, ruleSince: stored.ruleSince, after: stored.definition.after, ticks });
    again.set(
      name,
      covering(
        past,
        ticks.map(({ at }) => at),
      ),
    );
  }
  return wanted;
}

function covering(past: SchedulePast, ticks: number[]): Covers {
  const [latestTick, own] = [latestTickOf(past), new Set<number | undefined>(ticks)];
  return (at) => own.has(latestTick(at)?.at);
}

/** All that come after a schedule, directly or not. */
async function downstreamOf(
  store: Store,
  root: string,
): Promise<Map<string, { after?: string[] }>> {
  const found = new Map<string, { after?: string[] }>();
  for (let names = [root]; names.length > 0;) {
    const listed = new Set([...(await readDownstream(store, names)).values()].flat());
    const reached = await readNamed(
      store,
      [...listed].filter((name) => !found.has(name)),
    );
    for (const { name, definition } of reached) found.set(name, { after: definition.after });
    names = reached.map(({ name }) => name);
  }
  return found;
}

async function skippedFor(
  store: Store,
  past: SchedulePast & { stored: StoredSchedule },
  again: Map<string, Covers>,
  from: number,
): Promise<RangeTick[]> {
  const ticks = new Map<number, RangeTick>();
  const query = { schedule: past.name, state: 'skipped', limit: Infinity } as const;
  for await (const { reason, scheduledAt, until, upstreams } of scanRuns(store, query)) {
    const range = { from: new Date(scheduledAt), to: new Date(until ?? scheduledAt) };
    if (reason !== 'UpstreamFailed' || range.to.getTime() < from) continue;
    const causes = upstreams.flatMap(({ schedule, state }) =>
      state === 'succeeded' ? [] : (again.get(schedule) ?? []),
    );
    for (const tick of causes.length > 0 ? pastTicks(past, range, Infinity) : [])
      if (causes.some((covers) => covers(tick.at))) ticks.set(tick.at, tick);
  }
  return [...ticks.values()].sort((a, b) => a.at - b.at);
}
