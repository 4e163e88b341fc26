import { z } from 'zod';
import { parseWhen, type ScheduleInput } from '../definitions/schedule.js';
import { date, parse, strict, text, wholeNumber } from '../definitions/schema.js';
import { Rule } from './rule.js';
import { ticksAfter } from './search.js';

export interface NextTicksOptions {
  /** Ticks are strictly after this, as if the schedule were created then. */
  from: Date;
  /** 1 by default, and at most 100,000. */
  count?: number;
  /** The schedule's name, which fixes what `H` stands for. */
  name?: string;
}

const options = strict({
  from: date,
  count: z.optional(wholeNumber(0, 100_000)),
  name: z.optional(text),
});

/** The coming ticks that would run: none for a suspended schedule. */
export function ticksOf(schedule: ScheduleInput, given: NextTicksOptions): Date[] {
  const { from, count = 1, name = '' } = parse(options, given);
  const when = parseWhen(schedule);
  const rule = new Rule(when, { name, since: from.getTime() });
  return ticksAfter(rule, from.getTime(), when.suspend ? 0 : count).map((at) => new Date(at));
}
