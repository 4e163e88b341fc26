import { CronledgerError, hasLabels, is, quote, suggest } from '#core';
import { readSchedule, scanSchedules, type Store, type StoredSchedule } from '#redis';
import { type ScheduleQuery, type Selection, selection } from './options.js';

export interface Found {
  now: number;
  schedules: StoredSchedule[];
}

export interface Selected {
  name: string;
  /** Of its definition, as JSON. */
  size?: number;
}

const PAGE = 500;

/** In the order of their names, a page at a time, so that large payloads need not all be in memory. */
export async function* scanPages(store: Store, query: ScheduleQuery): AsyncGenerator<Found, void> {
  const { labels, search } = query;
  let { after, limit = Infinity } = query;
  do {
    const page = await scanSchedules(store, {
      labels,
      search,
      after,
      limit: Math.min(PAGE, limit),
    });
    const schedules = page.schedules
      .filter(({ definition }) => hasLabels(definition.labels, labels))
      .slice(0, limit);
    yield { now: page.now, schedules };
    after = page.last;
    limit -= schedules.length;
  } while (after !== undefined && limit > 0);
}

export async function find(store: Store, query: ScheduleQuery & { limit: number }): Promise<Found> {
  const found: Found = { now: 0, schedules: [] };
  for await (const { now, schedules } of scanPages(store, query)) {
    found.now = now;
    found.schedules.push(...schedules);
  }
  return found;
}

/** Throws if a name is not there. Labels never choose a one-off job. */
export async function select(store: Store, given: Selection): Promise<Selected[]> {
  const which = is.parse(selection, given);
  if (typeof which === 'string') return [{ name: (await requireSchedule(store, which)).name }];
  const selected: Selected[] = [];
  for await (const { schedules } of scanPages(store, which))
    for (const { name, definition } of schedules)
      if (!definition.oneOff) selected.push({ name, size: JSON.stringify(definition).length });
  return selected;
}

export async function requireSchedule(store: Store, name: string): Promise<StoredSchedule> {
  const { stored } = await readSchedule(store, name);
  if (!stored) throw await noSuchSchedule(store, name);
  return stored;
}

export async function noSuchSchedule(store: Store, name: string): Promise<CronledgerError> {
  const known: string[] = [];
  for await (const { schedules } of scanPages(store, { limit: PAGE }))
    known.push(...schedules.map((stored) => stored.name));
  const fix = suggest(name, known, '"cronledger schedules" lists them');
  return new CronledgerError('NotFound', `no schedule is named ${quote(name)}; ${fix}`);
}
