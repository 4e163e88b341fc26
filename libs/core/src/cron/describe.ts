// The words are made from the values that yield the ticks, never from the text, so the two agree.
import { MONTH_NAMES, pad, WEEKDAY_NAMES } from '../time/spellings.js';
import { capital } from '../words.js';
import type { DayItem, Days } from './days.js';
import type { Pattern } from './pattern.js';

const MAX_LISTED_TIMES = 8;
const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth'];

export function describePattern(pattern: Pattern, days: Days): string {
  const { months } = pattern;
  const clauses = [
    ...describeTimes(pattern),
    describeDays(days),
    months.length < 12 && `only in ${listOfRuns(months, (month) => MONTH_NAMES[month - 1])}`,
  ];
  return capital(clauses.filter(Boolean).join(', '));
}

function describeTimes({ seconds, minutes, hours }: Pattern): (string | false)[] {
  if (seconds.length * minutes.length * hours.length <= MAX_LISTED_TIMES) {
    const onTheMinute = isZero(seconds);
    const times = hours.flatMap((hour) =>
      minutes.flatMap((minute) =>
        seconds.map((second) => [hour, minute, second].slice(0, onTheMinute ? 2 : 3)),
      ),
    );
    return [`at ${list(times.map((time) => time.map(pad).join(':')))}`];
  }

  const clauses: string[] = [];
  // A sentence says "every" once. Larger units then only narrow it down.
  let repeats = false;
  const fields = [
    ['second', seconds, 60],
    ['minute', minutes, 60],
    ['hour', hours, 24],
  ] as const;
  for (const [unit, values, size] of fields) {
    const step = stepOf(values, size);
    const noun = values.length > 1 ? `${unit}s` : unit;
    if (repeats && step === 1) continue;
    if (!repeats && step !== undefined) {
      clauses.push(step === 1 ? `every ${unit}` : `every ${step} ${unit}s`);
      repeats = true;
    } else if (unit === 'hour') {
      if (clauses.length === 0) clauses.push('every hour');
      clauses.push(describeHours(values));
    } else if (clauses.length > 0 || !isZero(values))
      clauses.push(`${repeats ? 'during' : 'at'} ${noun} ${listOfRuns(values, String)}`);
  }
  return clauses;
}

function describeHours(hours: readonly number[]): string {
  const [run, ...others] = runsOf(hours);
  return run && others.length === 0
    ? `between ${pad(run.first)}:00 and ${pad(run.last)}:59`
    : `during hours ${listOfRuns(hours, String)}`;
}

function describeDays(days: Days): string {
  const groups = days.map(describeAlternatives).filter(Boolean);
  return groups
    .join(', but only ')
    .replace(/^on (\w+day through \w+day)$/, '$1')
    .replace(/^on (?=[A-Z])/, 'only on ');
}

/** Nothing if every day is among them. */
function describeAlternatives(items: DayItem[]): string {
  const valuesOf = (kind: 'dates' | 'weekdays'): number[] =>
    items.flatMap((item) => (item.kind === kind ? item.values : []));
  const dates = ascending(valuesOf('dates'));
  // Sunday comes last, so that a weekend is one run.
  const weekdays = ascending(valuesOf('weekdays').map((weekday) => weekday || 7));
  if (dates.length === 31 || weekdays.length === 7) return '';
  const inMonth = [
    ...(dates.length > 0 ? [`day ${listOfRuns(dates, String)}`] : []),
    ...new Set(items.flatMap(describePlaceInMonth)),
  ];
  return [
    ...inMonth.map((place) => `on ${place} of the month`),
    ...(weekdays.length > 0 ? [`on ${listOfRuns(weekdays, weekdayName)}`] : []),
  ].join(' or ');
}

function describePlaceInMonth(item: DayItem): string[] {
  if (item.kind === 'lastDate') return ['the last day'];
  if (item.kind === 'nearestWeekday')
    return [item.date === 'last' ? 'the last weekday' : `the weekday nearest day ${item.date}`];
  if (item.kind !== 'nthWeekday') return [];
  const place = item.nth === 'last' ? 'last' : (ORDINALS[item.nth - 1] ?? '');
  return item.values.map((weekday) => `the ${place} ${weekdayName(weekday)}`);
}

// The step must also hold from the last value round to the first: */7 is not "every 7 minutes".
function stepOf(values: readonly number[], size: number): number | undefined {
  const step = size / values.length;
  return values.length > 1 && values.every((value, index) => value === index * step)
    ? step
    : undefined;
}

function runsOf(values: readonly number[]): { first: number; last: number }[] {
  const runs: { first: number; last: number }[] = [];
  for (const value of values) {
    const run = runs.at(-1);
    if (run?.last === value - 1) run.last = value;
    else runs.push({ first: value, last: value });
  }
  return runs;
}

function listOfRuns(
  values: readonly number[],
  nameOf: (value: number) => string | undefined,
): string {
  return list(
    runsOf(values).flatMap(({ first, last }) => {
      const ends = [...new Set([first, last])].map((value) => nameOf(value) ?? '');
      return last - first > 1 ? ends.join(' through ') : ends;
    }),
  );
}

function list(items: string[]): string {
  return [items.slice(0, -1).join(', '), items.at(-1)].filter(Boolean).join(' and ');
}

function weekdayName(weekday: number): string {
  return WEEKDAY_NAMES[weekday % 7] ?? '';
}

function ascending(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

function isZero(values: readonly number[]): boolean {
  return values.length === 1 && values[0] === 0;
}
