import { CronledgerError, hasLabels, is, quote, suggest } from '#core';
import { readSchedule, scanSchedules, type Store, type StoredSchedule } from '#redis';
import { type ScheduleQuery, type Selection, selection } from './options.js';

export interface Found {
  now: number;
  schedules: StoredSchedule[];
}

const PAGE = 500;

/** In the order of their names. */
export async function find(store: Store, query: ScheduleQuery & { limit: number }): Promise<Found> {
  const { labels, search, limit } = query;
  const schedules: StoredSchedule[] = [];
  for (let { after } = query; ;) {
    const page = await scanSchedules(store, {
      labels,
      search,
      after,
      limit: Math.min(PAGE, limit),
    });
    schedules.push(
      ...page.schedules.filter(({ definition }) => hasLabels(definition.labels, labels)),
    );
    after = page.last;
    if (after === undefined || schedules.length >= limit)
      return { now: page.now, schedules: schedules.slice(0, limit) };
  }
}

/** Throws if a name is not there. Labels never choose a one-off job. */
export async function select(store: Store, given: Selection): Promise<Found> {
  const which = is.parse(selection, given);
  if (typeof which !== 'string') {
    const { now, schedules } = await find(store, { ...which, limit: Infinity });
    return { now, schedules: schedules.filter(({ definition }) => !definition.oneOff) };
  }
  const { now, stored } = await readSchedule(store, which);
  if (!stored) throw await noSuchSchedule(store, which);
  return { now, schedules: [stored] };
}

export async function noSuchSchedule(store: Store, name: string): Promise<CronledgerError> {
  const known = (await find(store, { limit: PAGE })).schedules.map((stored) => stored.name);
  const fix = suggest(name, known, '"cronledger schedules" lists them');
  return new CronledgerError('NotFound', `no schedule is named ${quote(name)}; ${fix}`);
}
