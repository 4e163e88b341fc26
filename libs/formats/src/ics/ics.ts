import { runInNewContext } from 'node:vm';
import { END_OF_TIME, InputError, invalid, type Problem, SECOND, toIso } from '#core';
import { parseComponents } from './components.js';
import { Events, type Occurrence } from './events.js';
import { Zones } from './zones.js';

const MAX_SECONDS = 5;

export interface IcsDates {
  /** Ranges, as a calendar's `dates` takes them. */
  dates: string[];
  notices: string[];
}

/** The days that an iCalendar file's events touch, by the dates written in it. */
export function datesInIcs(text: string): IcsDates {
  try {
    // The library bounds the steps of one rule, but not their cost, and a file may have many rules.
    const options = { timeout: MAX_SECONDS * SECOND };
    return runInNewContext('read()', { read: () => readDates(text) }, options) as IcsDates;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      throw unusable(`working out its dates takes more than the limit of ${MAX_SECONDS} s`);
    throw error instanceof InputError ? unusable(error.problems.map(withLine).join('; ')) : error;
  }
}

function readDates(text: string): IcsDates {
  const components = parseComponents(text);
  const zones = new Zones(components, 'latest');
  const events = new Events(components, zones);
  const dates = events.occurrences().map(daysOf);
  if (zones.unknown) {
    // If the two extremes give the same days, so does every zone between them.
    const earliest = new Events(components, new Zones(components, 'earliest'));
    if (earliest.occurrences().map(daysOf).join() !== dates.join()) throw zones.unknown;
  }
  return { dates: [...new Set(dates)], notices: events.notices.map(withLine) };
}

/** An event's end is not part of it. */
function daysOf({ start, length }: Occurrence): string {
  const ends = [start, start + Math.max(0, length - 1)];
  return ends.map((wall) => toIso(Math.min(wall, END_OF_TIME)).slice(0, 10)).join('..');
}

function withLine({ line, message }: Problem): string {
  return line === undefined ? message : `line ${line}: ${message}`;
}

function unusable(cause: string): InputError {
  return invalid(`not a usable iCalendar file: ${cause}`);
}
