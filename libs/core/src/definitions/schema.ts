// The pieces that definitions are made of. Each says in its error what it expected and what came.
import { z } from 'zod';
import { collect, InputError, messageOf, type Problem, quote, under } from '../errors.js';
import { suggest } from '../spelling.js';
import { MAX_DURATION, parseDuration, SECOND } from '../time/duration.js';
import { END_OF_TIME } from '../time/instant.js';

export function expected(what: string): { error: (issue: { input?: unknown }) => string } {
  return { error: ({ input }) => `expected ${what}, got ${quote(input)}` };
}

/** A map with known keys. An unknown key is an error that suggests the nearest one. */
export function strict<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown key ${quote(key)}; ${suggest(key, known)}`).join('\n')
        : `expected a map of fields, got ${quote(issue.input)}`,
  });
}

export const text = z.string(expected('text'));
export const flag = z.boolean(expected('true or false'));
export const date = z
  .date(expected('a date'))
  .refine(
    (value) => value.getTime() >= 0 && value.getTime() <= END_OF_TIME,
    'expected a date from 1970 to 9999',
  );

export const time = z.union([date, text], expected('a date and time'));

/** Text that is stored in a standard spelling. What cannot be rewritten is left for its parser to refuse. */
export function rewritten(standard: (typed: string) => string): z.ZodType<string> {
  return text.overwrite((typed) => collect([], [], () => standard(typed)) ?? typed);
}

/** Text without NUL, as a process's arguments and environment must be. */
export const argument = text.refine((value) => !value.includes('\0'), expected('text without NUL'));

export const name = text.refine(
  (value) => /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(value),
  expected('a name of 1 to 200 characters, without control characters'),
);

// BullMQ builds its keys as prefix:queue:id.
export const queueName = name.refine(
  (value) => !value.includes(':'),
  expected('a queue name without ":"'),
);

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  const what = `a whole number from ${min} to ${max}`;
  return number(what, (n) => Number.isInteger(n) && n >= min && n <= max).meta({
    type: 'integer',
    minimum: min,
    maximum: max,
  });
}

export function seconds(least: 'zero' | 'positive'): z.ZodType<number> {
  const what = `a number of seconds, ${least === 'zero' ? 'from 0' : 'above 0 and'} up to 100 years`;
  return number(
    what,
    (n) => (least === 'zero' ? n >= 0 : n > 0) && n <= MAX_DURATION / SECOND,
  ).meta(least === 'zero' ? { minimum: 0 } : { exclusiveMinimum: 0 });
}

export const fraction = number('a number from 0 to 1', (n) => n >= 0 && n <= 1).meta({
  minimum: 0,
  maximum: 1,
});

/** A number, also when a template has put it in quotes. */
function number(what: string, fits: (value: number) => boolean): z.ZodType<number> {
  return z.preprocess(
    (input) => (typeof input === 'string' && /^\d+(\.\d+)?$/.test(input) ? Number(input) : input),
    z.number(expected(what)).refine(fits, expected(what)),
  );
}

/** `10m`, or a number of milliseconds. */
export const duration = z
  .union([text, z.number()], expected('a duration such as "10m", or milliseconds'))
  .transform((value, context) => {
    try {
      return parseDuration(typeof value === 'number' ? `${Math.ceil(value)}ms` : value);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
      return z.NEVER;
    }
  });

export const positiveDuration = duration.refine((ms) => ms > 0, 'expected a duration above 0');

/** One of a few words, in any letter case. */
export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.preprocess(
    (input) =>
      words.find((word) => typeof input === 'string' && sameWord(word, input.trim())) ?? input,
    z.enum(words, expected(words.join(' or '))),
  );
}

function sameWord(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function oneOrMore<Item>(
  item: z.ZodType<Item>,
  what: string,
  most: number,
): z.ZodType<Item | Item[]> {
  const error = expected(`${what}, or a list of 1 to ${most} of them`);
  return z.union([item, z.array(item).min(1, error).max(most, error)], error);
}

export function mapOf<Value>(
  key: z.ZodType<string, string>,
  value: z.ZodType<Value>,
): z.ZodType<Record<string, Value>> {
  const record = z.record(key, value, {
    error: (issue) =>
      issue.code === 'invalid_key'
        ? issue.issues[0]?.message
        : `expected a map, got ${quote(issue.input)}`,
  });
  // zod would drop this key, and a filter on no labels matches everything.
  return z.preprocess((input, context) => {
    if (Object.hasOwn(Object(input) as object, '__proto__'))
      context.addIssue({ code: 'custom', message: '"__proto__" cannot be a name here' });
    return input;
  }, record);
}

/** A plain map whose keys are users' names, as pairs, so that even `__proto__` is just a name. */
export function entries(what: string): z.ZodType<[string, unknown][]> {
  return z
    .custom<object>(
      (input) => Object.prototype.toString.call(input) === '[object Object]',
      expected(what),
    )
    .transform((map) => Object.entries(map));
}

/** Checks `input`, and throws one InputError with all that is wrong. */
export function parse<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const result = schema.safeParse(input);
  if (!result.success) throw new InputError(result.error.issues.flatMap(toProblems));
  return result.data;
}

function toProblems(issue: z.core.$ZodIssue): Problem[] {
  const path = issue.path.map((step) => (typeof step === 'number' ? step : String(step)));
  // Where the input has the type of one alternative, that one knows best what is wrong.
  const fitting =
    issue.code === 'invalid_union' &&
    issue.errors.find((issues) =>
      issues.some((one) => one.path.length > 0 || one.code === 'unrecognized_keys'),
    );
  if (fitting) return under(path, fitting.flatMap(toProblems));
  if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
  const messages = issue.message.split('\n');
  return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? '' }));
}

/** Drops the fields that were given as undefined, so that they mean the same as absent ones. */
export function defined<Fields extends object>(fields: Fields): Fields {
  const kept: Partial<Fields> = {};
  for (const name in fields) if (fields[name] !== undefined) kept[name] = fields[name];
  return kept as Fields;
}
