import { runInNewContext } from 'node:vm';
import ICAL from 'ical.js';
import { invalid, messageOf, quote } from '#core';

// A fixed year, so that reading one file always gives the same calendar.
const LAST_YEAR = 2099;
const MAX_OCCURRENCES = 20_000;
const MAX_MS = 5000;

type Event = InstanceType<typeof ICAL.Event>;
type Time = InstanceType<typeof ICAL.Time>;

/** The days that an iCalendar file's events touch, as ranges of the dates written in it. */
export function datesInIcs(text: string): string[] {
  try {
    // ical.js searches for ever when a recurrence rule has no match, and only this can stop it.
    return runInNewContext(
      'read()',
      { read: () => readDates(text) },
      { timeout: MAX_MS },
    ) as string[];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw invalid('not a usable iCalendar file: a recurrence rule (RRULE) never seems to match');
  }
}

function readDates(text: string): string[] {
  const ranges: string[] = [];
  try {
    const parsed: unknown[] = ICAL.parse(text.replace(/^[ \t]*\n/gm, '').trim()) as unknown[];
    const calendars = (typeof parsed[0] === 'string' ? [parsed] : parsed) as unknown[][];
    const components = calendars.flatMap((calendar) =>
      new ICAL.Component(calendar).getAllSubcomponents('vevent'),
    );
    if (components.length === 0) throw new Error('it has no events');
    const byUid = new Map<unknown, typeof components>();
    for (const one of components.filter((component) => component.hasProperty('recurrence-id'))) {
      const uid = one.getFirstPropertyValue('uid');
      byUid.set(uid, [...(byUid.get(uid) ?? []), one]);
    }
    for (const component of components) {
      const exceptions = component.hasProperty('recurrence-id')
        ? []
        : (byUid.get(component.getFirstPropertyValue('uid')) ?? []);
      addEvent(ranges, new ICAL.Event(component, { exceptions }));
    }
  } catch (error) {
    throw invalid(`not a usable iCalendar file: ${messageOf(error)}`);
  }
  return ranges;
}

function addEvent(ranges: string[], event: Event): void {
  if (!event.component.hasProperty('dtstart'))
    throw new Error(`the event ${quote(event.summary)} has no DTSTART`);
  const add = (item: Event, start: Time, end: Time): void => {
    if (String(item.component.getFirstPropertyValue('status')).toUpperCase() === 'CANCELLED')
      return;
    // An event's end is not part of it.
    const last = end.clone().adjust(end.isDate ? -1 : 0, 0, 0, end.isDate ? 0 : -1);
    const [from = '', to = ''] = [start, last].map((time) => time.toString().slice(0, 10));
    ranges.push(`${from}..${to < from ? from : to}`);
  };
  const rule = event.component.getFirstPropertyValue('rrule') as InstanceType<
    typeof ICAL.Recur
  > | null;
  // With RDATE alone, ical.js leaves out the event's own day.
  if (!rule) add(event, event.startDate, event.endDate);
  if (!event.isRecurring()) return;
  // It also turns 29 February into 1 March, where the standard has no occurrence.
  const plainYearly = rule?.freq === 'YEARLY' && Object.keys(rule.parts).length === 0;
  const months = event.component.hasProperty('rdate')
    ? undefined
    : plainYearly
      ? [event.startDate.month]
      : rule?.parts.BYMONTH;
  for (const time of occurrences(event, MAX_OCCURRENCES - ranges.length)) {
    const { item, startDate, endDate } = event.getOccurrenceDetails(time) as {
      item: Event;
      startDate: Time;
      endDate: Time;
    };
    if (!months || months.includes(time.month)) add(item, startDate, endDate);
  }
}

function occurrences(event: Event, most: number): Time[] {
  const [times, found] = [event.iterator(), [] as Time[]];
  for (
    let time = times.next() as Time | undefined;
    time && time.year <= LAST_YEAR;
    time = times.next()
  ) {
    if (found.push(time) > most) throw new Error(`it has more than ${MAX_OCCURRENCES} occurrences`);
  }
  return found;
}
