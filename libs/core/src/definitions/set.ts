import { z } from 'zod';
import { type Calendar, calendarFields, parseCalendar } from '../calendars/calendar.js';
import { referenceOf, type References } from '../calendars/periods.js';
import { collect, type FieldPath, InputError, invalid, type Problem, quote } from '../errors.js';
import { suggest } from '../spelling.js';
import { parseWindow, ruleOfWindow, type Window, windowFields } from '../windows/window.js';
import { isJob } from './job.js';
import {
  oneOffFields,
  parseOneOff,
  parseSchedule,
  type Schedule,
  scheduleFields,
} from './schedule.js';
import { entries, name as aName, parse, strict } from './schema.js';

/** What schedules can refer to. Its id is `calendar:<name>` or `window:<name>`. */
export type CalendarOrWindow = Calendar | Window;

/** The checked definitions of one file or call. */
export interface DefinitionSet {
  schedules: Map<string, Schedule>;
  calendarsAndWindows: Map<string, CalendarOrWindow>;
}

export const SECTIONS = ['schedules', 'jobs', 'calendars', 'windows'] as const;

/** Checking stops once it has found this many. */
export const MAX_PROBLEMS = 1000;

const MAX_VALUES = 50_000;

/** The fields of each kind of definition, for the schemas that editors and API clients read. */
export const FILE_SHAPES = {
  schedule: scheduleFields,
  job: oneOffFields,
  calendar: calendarFields,
  window: windowFields,
};

const sections = strict({
  schedules: z.optional(entries('a map of names to schedules')),
  jobs: z.optional(entries('a map of names to one-off jobs')),
  calendars: z.optional(entries('a map of names to calendars')),
  windows: z.optional(entries('a map of names to windows')),
}).refine(
  (given) => Object.values(given).some(Boolean),
  'nothing is defined; for no schedules, write "schedules: {}"',
);

/** Where in a file a schedule stands. */
export function pathOf(name: string, { oneOff, edge }: Schedule): FieldPath {
  if (edge) return ['windows', edge.window, edge.side === 'start' ? 'onOpen' : 'onClose'];
  return [oneOff ? 'jobs' : 'schedules', name];
}

export function pathOfCalendarOrWindow(id: string): [section: string, name: string] {
  const colon = id.indexOf(':');
  return [`${id.slice(0, colon)}s`, id.slice(colon + 1)];
}

/** Checks the sections of a file or a call. Returns the good definitions, and notes the rest. */
export function parseSet(input: unknown, problems: Problem[]): DefinitionSet {
  const given = collect(problems, [], () => parse(sections, input));
  const set: DefinitionSet = { schedules: new Map(), calendarsAndWindows: new Map() };
  const add = (name: string, schedule: Schedule): void => {
    if (!set.schedules.has(name)) set.schedules.set(name, schedule);
    else
      problems.push({
        path: pathOf(name, schedule),
        message: `a schedule has the name ${quote(name)} too; rename one`,
      });
  };
  const readers = {
    schedules: (name: string, fields: unknown): void => add(name, parseSchedule(name, fields)),
    jobs: (name: string, fields: unknown): void => add(name, parseOneOff(name, fields)),
    calendars(name: string, fields: unknown): void {
      set.calendarsAndWindows.set(`calendar:${parse(aName, name)}`, parseCalendar(fields));
    },
    windows(name: string, fields: unknown): void {
      const { window, schedules } = parseWindow(parse(aName, name), fields);
      set.calendarsAndWindows.set(`window:${name}`, window);
      for (const [edgeName, schedule] of schedules) add(edgeName, schedule);
    },
  };
  for (const section of SECTIONS) {
    for (const [name, fields] of given?.[section] ?? []) {
      if (problems.length >= MAX_PROBLEMS) return set;
      collect(problems, [section, name], () => readers[section](name, withinLimit(fields)));
    }
  }
  return set;
}

/** The schemas report each bad item before they look at a list's length, which can fill the heap. */
function withinLimit(fields: unknown): unknown {
  const values = [fields];
  for (const value of values) {
    if (typeof value !== 'object' || value === null || isJob(value)) continue;
    for (const [key, inner] of Object.entries(value)) {
      if (key !== 'payload' && values.push(inner) > MAX_VALUES)
        throw invalid(`a definition has at most ${MAX_VALUES} values, apart from its payload`);
    }
  }
  return fields;
}

/** The ids of the calendars and windows that a schedule names. */
export function usesOf({ only = [], except = [] }: Schedule): string[] {
  return [...new Set([...only, ...except].flatMap((period) => referenceOf(period) ?? []))];
}

/** The schedule with its own copy of what it names, so that past ticks keep the rules they had. */
export function withReferences(
  schedule: Schedule,
  calendarsAndWindows: ReadonlyMap<string, CalendarOrWindow>,
): Schedule {
  const references: References = {};
  const problems: Problem[] = [];
  for (const field of ['only', 'except'] as const) {
    for (const [index, id] of (schedule[field] ?? []).map(referenceOf).entries()) {
      const calendarOrWindow = id === undefined ? undefined : calendarsAndWindows.get(id);
      if (id === undefined) continue;
      if (calendarOrWindow)
        references[id] =
          'days' in calendarOrWindow ? calendarOrWindow : ruleOfWindow(calendarOrWindow);
      else
        problems.push({
          path: [field, index],
          message: unknownCalendarOrWindow(id, [...calendarsAndWindows.keys()]),
        });
    }
  }
  if (problems.length > 0) throw new InputError(problems);
  return Object.keys(references).length > 0 ? { ...schedule, references } : schedule;
}

function unknownCalendarOrWindow(id: string, known: string[]): string {
  const [section, name] = pathOfCalendarOrWindow(id);
  const names = known
    .map(pathOfCalendarOrWindow)
    .flatMap(([kind, other]) => (kind === section ? other : []));
  return `unknown ${section.slice(0, -1)} ${quote(name)}; ${suggest(name, names, `define it under "${section}"`)}`;
}
