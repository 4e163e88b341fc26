import { z } from 'zod';
import type { CalendarInput } from '../calendars/calendar.js';
import { parseWhen, type Schedule, type ScheduleInput } from '../definitions/schedule.js';
import { date, parse, strict, text, wholeNumber } from '../definitions/schema.js';
import { parseSet, withReferences } from '../definitions/set.js';
import { InputError, type Problem } from '../errors.js';
import type { WindowInput } from '../windows/window.js';
import { ticksAfter } from './search.js';
import { Timetable } from './timetable.js';

/** The options of `nextTicks`. */
export interface NextTicksOptions {
  /** Ticks are strictly after this, as if the schedule were created then. */
  from: Date;
  /** How many ticks to return. 1 by default, and at most 100,000. */
  count?: number;
  /** The schedule's name, which fixes what `H` stands for. */
  name?: string;
  /** The calendars that the schedule's `only` and `except` name. */
  calendars?: Record<string, CalendarInput>;
  /** The windows that the schedule's `only` and `except` name. */
  windows?: Record<string, WindowInput>;
}

const options = strict({
  from: date,
  count: z.optional(wholeNumber(0, 100_000)),
  name: z.optional(text),
  calendars: z.optional(z.unknown()),
  windows: z.optional(z.unknown()),
});

/** The nominal times of the upcoming ticks that would run: none for a suspended schedule. */
export function ticksOf(input: ScheduleInput, given: NextTicksOptions): Date[] {
  const { from, count = 1, name = '', calendars = {}, windows } = parse(options, given);
  const problems: Problem[] = [];
  const { calendarsAndWindows } = parseSet({ calendars, windows }, problems);
  if (problems.length > 0) throw new InputError(problems);
  const schedule = withReferences(parseWhen(input, name) as Schedule, calendarsAndWindows);
  const timetable = new Timetable(schedule, { name, since: from.getTime() });
  return ticksAfter(timetable, from.getTime(), schedule.suspend ? 0 : count).map(
    (at) => new Date(at),
  );
}
