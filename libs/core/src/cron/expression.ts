import { LRUCache } from 'lru-cache';
import { InputError, invalid, quote } from '../errors.js';
import { suggest } from '../spelling.js';
import { parseInterval } from '../time/duration.js';
import { type DayMatch, type Days, dayTest, parseDays } from './days.js';
import { rewriteAdvice } from './dialects.js';
import { fieldValues } from './field.js';
import { firstMatch, type Pattern } from './pattern.js';

export type Expression = { timeZone?: string } & (
  | { interval: number }
  | {
      pattern: Pattern;
      /** Whether it names times of day, rather than following the clock round. */
      fixedTime: boolean;
      matchesEver: boolean;
      days: Days;
      /** As written, or as a macro stands for. */
      fields: string[];
    }
);

const MACROS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

const MAX_LENGTH = 1000;
const parsed = new LRUCache<string, Expression>({ max: 16_384 });

/** Reads one cron expression. `seed`, the schedule's name, fixes what `H` stands for. */
export function parseExpression(text: string, dayMatch: DayMatch, seed: string): Expression {
  if (text.length > MAX_LENGTH) throw invalid(`an expression has at most ${MAX_LENGTH} characters`);
  const key = /\bH\b/i.test(text) ? JSON.stringify([dayMatch, text, seed]) : `${dayMatch} ${text}`;
  let expression = parsed.get(key);
  if (!expression) {
    const words = text.split(/\s+/).filter(Boolean);
    const timeZone = /^(?:CRON_)?TZ=(.*)/i.exec(words[0] ?? '')?.[1];
    if (timeZone !== undefined) words.shift();
    expression = { timeZone, ...parseWords(words, dayMatch, seed) };
    parsed.set(key, expression);
  }
  return expression;
}

function parseWords(words: string[], dayMatch: DayMatch, seed: string): Expression {
  const [first = '', ...rest] = words;
  if (!first.startsWith('@')) return withAdvice(words, () => parseFields(words, dayMatch, seed));

  const name = first.toLowerCase();
  if (name === '@every') return { interval: parseInterval(rest.join(' ')) };
  if (name === '@reboot') throw invalid('@reboot is not a time; use "runOnStart: true"');
  const macro = MACROS.get(name);
  if (macro === undefined) {
    throw invalid(`unknown macro ${quote(first)}; ${suggest(name, [...MACROS.keys(), '@every'])}`);
  }
  if (rest.length > 0) throw invalid(`${name} stands alone; remove ${quote(rest.join(' '))}`);
  return parseFields(macro.split(' '), dayMatch, seed);
}

function withAdvice(fields: string[], parse: () => Expression): Expression {
  try {
    return parse();
  } catch (error) {
    const advice = error instanceof InputError && rewriteAdvice(fields);
    throw advice ? invalid(`${error.message}; ${advice}`) : error;
  }
}

function parseFields(fields: string[], dayMatch: DayMatch, seed: string): Expression {
  if (fields.length !== 5 && fields.length !== 6) {
    throw invalid(
      `expected five fields (minute, hour, day of month, month, weekday), or six with seconds ` +
        `first, got ${fields.length} in ${quote(fields.join(' '))}`,
    );
  }
  const [second = '', minute = '', hour = '', dates = '', month = '', weekdays = ''] =
    fields.length === 5 ? ['0', ...fields] : fields;
  const numbered = {
    seconds: fieldValues('second', second, seed),
    minutes: fieldValues('minute', minute, seed),
    hours: fieldValues('hour', hour, seed),
    months: fieldValues('month', month, seed),
  };
  const days = parseDays(dates, weekdays, dayMatch, seed);
  const pattern = { ...numbered, days: dayTest(days) };
  const fixedTime = ![minute, hour].some((field) => /^[*?]/.test(field));
  return { pattern, fixedTime, days, fields, matchesEver: firstMatch(pattern, 0) !== undefined };
}
