import {
  edgeNames,
  InputError,
  pathOfCalendarOrWindow,
  type Problem,
  quote,
  type CalendarOrWindow,
  type Schedule,
  withReferences,
} from '#core';
import { type Partition, readCalendarsAndWindows, type CalendarAndWindowChanges } from '#redis';
import { sameDefinition } from './changes.js';
import type { Applied, Request } from './request.js';

interface Resolved {
  /** The calendars and windows that matter here, as they will be. */
  current: Map<string, CalendarOrWindow>;
  /** The ids of those that are declared or removed. */
  touched: Set<string>;
  /** The schedules that use them, or are their windows' jobs. */
  affected: string[];
  changes?: CalendarAndWindowChanges;
  applied: Applied;
}

/** Decides what an apply does to calendars and windows. */
export async function resolve(
  partition: Partition,
  { sets, prune, restore, drop = [] }: Request,
  used: string[],
  mayTake: (holder: string | undefined, path: Problem['path']) => boolean,
): Promise<Resolved> {
  const declared = new Map(
    sets.flatMap(({ owner, calendarsAndWindows }) =>
      [...calendarsAndWindows].map(([id, definition]) => [id, { owner, definition }] as const),
    ),
  );
  const applied: Applied = { created: [], updated: [], unchanged: [], removed: [] };
  const ids = [...new Set([...declared.keys(), ...used, ...drop])];
  const tags = prune ? sets.map(({ owner }) => `owner:${owner}` as const) : [];
  if (ids.length + tags.length === 0)
    return { current: new Map(), touched: new Set(), affected: [], applied };

  const { calendarsAndWindows, revisions } = await readCalendarsAndWindows(partition, {
    ids,
    tags,
  });
  const stored = new Map(
    calendarsAndWindows.map((calendarOrWindow) => [calendarOrWindow.id, calendarOrWindow]),
  );
  const current = new Map(calendarsAndWindows.map(({ id, definition }) => [id, definition]));
  const writes: CalendarAndWindowChanges['writes'] = [];
  for (const [id, to] of declared) {
    const old = stored.get(id);
    if (old && restore) continue;
    const same = old?.owner === to.owner && sameDefinition(old.definition, to.definition);
    if (!same && mayTake(old?.owner, pathOfCalendarOrWindow(id))) writes.push({ id, to });
    applied[same ? 'unchanged' : old ? 'updated' : 'created'].push(id);
    current.set(id, to.definition);
  }
  for (const { id, owner } of calendarsAndWindows) {
    if (!drop.includes(id) && (declared.has(id) || !tags.includes(`owner:${owner}`))) continue;
    writes.push({ id });
    applied.removed.push(id);
    current.delete(id);
  }

  const touched = [...declared.keys(), ...applied.removed];
  const { users } = await readCalendarsAndWindows(partition, { usersOf: touched });
  const edges = touched
    .map(pathOfCalendarOrWindow)
    .flatMap(([section, name]) => (section === 'windows' ? edgeNames(name) : []));
  return {
    current,
    touched: new Set(touched),
    affected: [...users, ...edges],
    changes: { revisions, writes },
    applied,
  };
}

/** A stored schedule with new copies of the calendars and windows that are being applied. */
export function refreshed(
  name: string,
  schedule: Schedule,
  { current, touched }: Resolved,
): Schedule {
  const calendarsAndWindows = new Map<string, CalendarOrWindow>();
  for (const [id, copy] of Object.entries(schedule.references ?? {})) {
    const calendarOrWindow = touched.has(id) ? current.get(id) : copy;
    if (calendarOrWindow) calendarsAndWindows.set(id, calendarOrWindow);
    else
      throw new InputError([
        {
          path: pathOfCalendarOrWindow(id),
          message: `cannot be removed, as the schedule ${quote(name)} uses it`,
        },
      ]);
  }
  return withReferences(schedule, calendarsAndWindows);
}
