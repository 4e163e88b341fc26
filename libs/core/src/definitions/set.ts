import { z } from 'zod';
import { collect, type Problem } from '../errors.js';
import { parseOneOff, parseSchedule, type Schedule } from './schedule.js';
import { entries, parse, strict } from './schema.js';

const sections = strict({
  schedules: z.optional(entries('a map of names to schedules')),
  jobs: z.optional(entries('a map of names to one-off jobs')),
}).refine(
  ({ schedules, jobs }) => schedules ?? jobs,
  'nothing is defined; for no schedules, write "schedules: {}"',
);

/** The map of a file in which a definition stands. */
export function sectionOf({ oneOff }: Schedule): 'schedules' | 'jobs' {
  return oneOff ? 'jobs' : 'schedules';
}

/** Checks the `schedules` and `jobs` of a file or a call. Returns the good ones, and notes the rest. */
export function parseSet(input: unknown, problems: Problem[]): Map<string, Schedule> {
  const given = collect(problems, [], () => parse(sections, input));
  const checked = new Map<string, Schedule>();
  for (const [section, check] of [
    ['schedules', parseSchedule],
    ['jobs', parseOneOff],
  ] as const) {
    for (const [name, fields] of given?.[section] ?? []) {
      const path = [section, name];
      if (checked.has(name))
        problems.push({ path, message: 'a schedule has this name too; rename one' });
      const schedule = collect(problems, path, () => check(name, fields));
      if (schedule) checked.set(name, schedule);
    }
  }
  return checked;
}
