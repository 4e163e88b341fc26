import { collect, type Problem, under } from '../errors.js';
import { Rule } from '../ticks/rule.js';
import { Timetable } from '../ticks/timetable.js';
import { dialectNotice } from '../ticks/words.js';
import { Spans } from '../windows/spans.js';
import type { Schedule } from './schedule.js';
import {
  type DefinitionSet,
  pathOf,
  pathOfCalendarOrWindow,
  type CalendarOrWindow,
  withReferences,
} from './set.js';

/**
 * What is valid but probably not what the author meant, and the names of calendars and windows
 * that the sets use without defining.
 */
export function noticesOfSets(
  sets: DefinitionSet[],
  now: number,
): { notices: Problem[]; unresolved: Problem[] } {
  const calendarsAndWindows = new Map(sets.flatMap((set) => [...set.calendarsAndWindows]));
  const unresolved: Problem[] = [];
  const notices = [
    ...sets
      .flatMap((set) => [...set.schedules])
      .flatMap(([name, schedule]) => {
        const path = pathOf(name, schedule);
        const whole = collect(unresolved, path, () =>
          withReferences(schedule, calendarsAndWindows),
        );
        return whole ? under(path, noticesFor(name, whole, now)) : [];
      }),
    ...[...calendarsAndWindows].flatMap(([id, calendarOrWindow]) =>
      under(pathOfCalendarOrWindow(id), calendarOrWindowNotices(calendarOrWindow, now)),
    ),
  ];
  return { notices, unresolved };
}

function noticesFor(name: string, schedule: Schedule, now: number): Problem[] {
  const notices: Problem[] = [];
  const note = (field: string, message: string): number => notices.push({ path: [field], message });
  const origin = { name, since: now };
  const {
    cron = [],
    at,
    endAt,
    only,
    except,
    onExcluded,
    catchUp,
    catchUpLimit,
    isolation,
  } = schedule;

  for (const one of [cron].flat()) {
    const notice = dialectNotice(one, schedule.dayMatch, name);
    if (notice) note('cron', notice);
  }

  const timetable = new Timetable(schedule, origin);
  const tick = timetable.rule.next(now);
  // A lone expression that has a tick needs no second look.
  for (const one of tick && typeof cron === 'string' ? [] : [cron].flat()) {
    if (
      !new Rule({ ...schedule, cron: one, startAt: undefined, endAt: undefined }, origin).next(now)
    ) {
      note('cron', `"${one}" never matches, so it yields no ticks`);
    }
  }
  if (tick) {
    if (!timetable.next(now))
      note(
        only ? 'only' : 'except',
        'every coming tick that was looked at is excluded, so nothing would run',
      );
  } else if (endAt !== undefined)
    note('endAt', 'no tick comes before this, so it yields no more ticks');
  else if (at !== undefined) note('at', 'this is in the past, so it yields no more ticks');

  if (schedule.anchorAt !== undefined && Object.keys(timetable.rule.anchors).length === 0)
    note('anchorAt', 'this has no effect without "every"');
  if (onExcluded !== undefined && !only && !except)
    note('onExcluded', 'this has no effect without "only" or "except"');
  if (catchUpLimit !== undefined && catchUp !== 'all')
    note('catchUpLimit', 'this has no effect without "catchUp: all"');
  if (schedule.after && schedule.runOnStart)
    note('runOnStart', 'the start run is no tick, so it does not wait for "after"');
  if (isolation !== undefined && !('job' in schedule))
    note('isolation', 'this has no effect without "job"');
  return notices;
}

function calendarOrWindowNotices(calendarOrWindow: CalendarOrWindow, now: number): Problem[] {
  if ('days' in calendarOrWindow) return [];
  const notices: Problem[] = (['start', 'end'] as const).flatMap((field) => {
    const message = dialectNotice(calendarOrWindow[field], calendarOrWindow.dayMatch);
    return message === undefined ? [] : { path: [field], message };
  });
  if (!new Spans(calendarOrWindow).from(now))
    notices.push({
      path: [],
      message: 'no start is ever followed by an end, so this window never opens',
    });
  return notices;
}
