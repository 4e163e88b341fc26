import { createHash } from 'node:crypto';
import { CronExpressionParser } from 'cron-parser';
import { LRUCache } from 'lru-cache';
import { type InputError, invalid, quote } from '../errors.js';

const FIELDS = {
  second: { label: 'second', min: 0, max: 59, examples: '0-59, as in 5, 1-5, 0,30 or */10' },
  minute: { label: 'minute', min: 0, max: 59, examples: '0-59, as in 5, 1-5, 0,30 or */10' },
  hour: { label: 'hour', min: 0, max: 23, examples: '0-23, as in 9, 9-17, 0,12 or */6' },
  // `H` stays within the days that every month has.
  dayOfMonth: { label: 'day of month', min: 1, max: 28, examples: '1-31, L, LW or 15W' },
  month: { label: 'month', min: 1, max: 12, examples: '1-12 or JAN-DEC' },
  dayOfWeek: { label: 'weekday', min: 0, max: 6, examples: '0-7, SUN-SAT, 5L or 1#2' },
} as const;

export type FieldName = keyof typeof FIELDS;

const FULL_NAME =
  /\b(?:(?:SUN|MON|TUES|WEDNES|THURS|FRI|SATUR)DAY|JANUARY|FEBRUARY|MARCH|APRIL|JUNE|JULY|AUGUST|(?:SEPTEM|OCTO|NOVEM|DECEM)BER)\b/g;

const fields = new LRUCache<string, readonly number[]>({ max: 4096 });
const expansions = new LRUCache<string, readonly number[]>({ max: 4096 });

/** The values of a field, ascending. `seed` fixes what `H` stands for. */
export function fieldValues(field: FieldName, text: string, seed: string): readonly number[] {
  const key = `${field} ${text} ${/\bH\b/i.test(text) ? seed : ''}`;
  let values = fields.get(key);
  if (!values) {
    // Item by item, because cron-parser refuses a list whose items overlap.
    const all = new Set(text.split(',').flatMap((item) => itemValues(field, item, seed)));
    fields.set(key, (values = [...all].sort((a, b) => a - b)));
  }
  return values;
}

/** The values of one list item: a number or name, a range, or either with a step. */
export function itemValues(field: FieldName, item: string, seed: string): readonly number[] {
  const resolved = plainItem(field, item, seed);
  const plain = field === 'dayOfWeek' ? placeSunday(resolved) : resolved;
  const key = `${field} ${plain}`;
  const values = expansions.get(key) ?? expand(field, plain);
  if (!values) throw badItem(field, item);
  expansions.set(key, values);
  return values;
}

function plainItem(field: FieldName, item: string, seed: string): string {
  if (!/[a-z]/i.test(item)) return item;
  return resolveHash(
    field,
    item.toUpperCase().replace(FULL_NAME, (name) => name.slice(0, 3)),
    seed,
  );
}

export function badItem(field: FieldName, item: string): InputError {
  const { label, examples } = FIELDS[field];
  const [, from, to] = /^(\d+)-(\d+)/.exec(item) ?? [];
  let fix = `expected ${examples}`;
  if (/\/0+$/.test(item)) fix = 'a step must be 1 or more';
  else if (Number(from) > Number(to)) fix = 'a range must ascend, so write it as two ranges';
  return invalid(`${quote(item)} is not valid in the ${label} field; ${fix}`);
}

function expand(field: FieldName, item: string): number[] | undefined {
  // cron-parser would draw any H that is left at random. The one in THU is a letter.
  if (item === '' || /#|(?<!T)H/.test(item)) return undefined;
  const expression = Object.keys(FIELDS).map((name) => (name === field ? item : '*'));
  try {
    const { values } = CronExpressionParser.parse(expression.join(' ')).fields[field];
    const numbers = values.map(Number).map((value) => (field === 'dayOfWeek' ? value % 7 : value));
    return numbers.some(Number.isNaN) ? undefined : numbers;
  } catch {
    return undefined;
  }
}

/** Sunday is 0 at the start of a range and 7 at its end, and an open step stops at Saturday. */
function placeSunday(item: string): string {
  return item
    .replace(/^7-7\b/, '0-0')
    .replace(/^(?:7|SUN)(?=[-/])/, '0')
    .replace(/^(?!0-)(\w+)-(?:0|SUN)\b/, '$1-7')
    .replace(/^(\w+)\//, '$1-6/');
}

/** Turns `H`, `H(a-b)` and either with a step into plain syntax. Stored ticks rely on this hash. */
function resolveHash(field: FieldName, item: string, seed: string): string {
  const hashed = /^H(?:\((\d+)-(\d+)\))?(?:\/(\d+))?$/.exec(item);
  if (!hashed) return item;
  const [, min = FIELDS[field].min, max = FIELDS[field].max, step] = hashed;
  if (hashed[1] !== undefined && !expand(field, `${min}-${max}`)) return item;
  const width = Number(max) - Number(min) + 1;
  const hash = createHash('sha256').update(`${field} ${seed}`).digest().readUInt32BE();
  const first = Number(min) + (hash % Math.min(width, Number(step ?? width)));
  return step === undefined ? `${first}` : `${first}-${max}/${step}`;
}
