import fc from 'fast-check';
import { DateTime, Info } from 'luxon';
import { expect, test } from 'vitest';
import { DAY, describeExpression, Rule } from '#core';

test.each([
  ['20 7 3 * ? *', 'At 03:07:20'],
  ['0 9 * * 1-5', 'At 09:00, Monday through Friday'],
  ['0,30 9,17 * * SAT-SUN', 'At 09:00, 09:30, 17:00 and 17:30, only on Saturday and Sunday'],
  ['* * * * *', 'Every minute'],
  ['@hourly', 'Every hour'],
  ['5 */2 * * *', 'At minute 5, every 2 hours'],
  ['*/15 9-17 * * *', 'Every 15 minutes, between 09:00 and 17:59'],
  ['*/25 * * * *', 'At minutes 0, 25 and 50, every hour'],
  ['* 0 9 * * *', 'Every second, during minute 0, between 09:00 and 09:59'],
  ['0 0 1 */5 *', 'At 00:00, on day 1 of the month, only in January, June and November'],
  ['0 0 1 * */1', 'At 00:00'],
  ['0 0 13 * 5', 'At 00:00, on day 13 of the month or on Friday'],
  ['0 0 13 * 5', 'At 00:00, on day 13 of the month, but only on Friday', 'all'],
  ['0 18 LW * *', 'At 18:00, on the last weekday of the month'],
])('%j is %j', (cron, words, dayMatch) => {
  expect(describeExpression(cron, dayMatch)).toBe(words);
});

// The rest reads the words back as a person would, knowing nothing of the expression.

const WEEKDAYS = Info.weekdays('long', { locale: 'en' });
const MONTHS = Info.months('long', { locale: 'en' });
const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth'];

const range = (first, last, step = 1) =>
  Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, n) => first + n * step);

const valuesIn = (list, names) =>
  list.split(/, | and /).flatMap((run) => {
    const ends = run.split(' through ').map((one) => (names ? names.indexOf(one) + 1 : +one));
    return range(ends[0], ends.at(-1));
  });

function secondsOfDay(words) {
  if (/^At \d\d:/.test(words)) {
    const times = words.match(/[\d:]+/g).map((time) => time.split(':').map(Number));
    return times.map(([hour, minute, second = 0]) => hour * 3600 + minute * 60 + second);
  }
  // A unit that is not named is 0 if it is smaller than those that are, and otherwise any.
  let named = false;
  const [seconds, minutes, hours] = ['second', 'minute', 'hour'].map((unit) => {
    const last = unit === 'hour' ? 23 : 59;
    const between = unit === 'hour' && /between (\d+):00 and (\d+):59/.exec(words);
    const listed = new RegExp(`(?:at|during) ${unit}s? (.*?\\d)(?=, \\D|$)`, 'i').exec(words);
    const every = new RegExp(`every (\\d+ )?${unit}`, 'i').exec(words);
    named ||= Boolean(between || listed || every);
    if (between) return range(+between[1], +between[2]);
    if (listed) return valuesIn(listed[1]);
    const step = +(every?.[1] ?? 1);
    expect((last + 1) % step).toBe(0);
    return named ? range(0, last, step) : [0];
  });
  return hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => h * 3600 + m * 60 + s)));
}

function dayTestOf(words) {
  const place = words.replace(/^(only )?on | of the month$/g, '');
  if (place.startsWith('day ')) return ({ day }) => valuesIn(place.slice(4)).includes(day);
  if (!place.startsWith('the '))
    return ({ weekday }) => valuesIn(place, WEEKDAYS).includes(weekday);
  const [, nth, noun, , target] = place.split(' ');
  return (date) => {
    const days = range(1, date.daysInMonth);
    const weekdayOf = (day) => ((date.weekday + day - date.day + 34) % 7) + 1;
    const working = days.filter((day) => weekdayOf(day) <= 5);
    if (target) {
      const [nearest] = working.sort((a, b) => Math.abs(a - target) - Math.abs(b - target));
      return days.includes(+target) && nearest === date.day;
    }
    const among =
      { day: days, weekday: working }[noun] ??
      days.filter((day) => WEEKDAYS[weekdayOf(day) - 1] === noun);
    return among.at(ORDINALS.indexOf(nth)) === date.day;
  };
}

function readBack(sentence) {
  const [rest, months] = sentence.split(', only in ');
  const [, times, days] = /^(.*?)(?:, ((?:only )?on .*|[A-Z]\w+day through .*))?$/.exec(rest);
  const groups = days?.split(', but only ').map((one) => one.split(' or ').map(dayTestOf)) ?? [];
  return {
    seconds: secondsOfDay(times),
    isOn: (date) =>
      (!months || valuesIn(months, MONTHS).includes(date.month)) &&
      groups.every((group) => group.some((matches) => matches(date))),
  };
}

function field(min, max, ...special) {
  const value = fc.integer({ min, max });
  const span = fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b).join('-'));
  const base = fc.oneof(value, span, fc.constantFrom('*', 'H'));
  const stepped = fc.tuple(base, fc.integer({ min: 1, max })).map((parts) => parts.join('/'));
  const items = fc.array(fc.oneof(value, base, stepped, ...special), {
    minLength: 1,
    maxLength: 3,
  });
  return fc.oneof(fc.constantFrom('*', '?'), value, items.map(String), items.map(String));
}

const expressions = fc.tuple(
  fc.oneof(fc.constant(''), field(0, 59)),
  field(0, 59),
  field(0, 23),
  field(1, 31, fc.constantFrom('L', 'LW', '1W', '15W', '31W')),
  field(1, 12, fc.constantFrom('jan', 'MAR-Oct')),
  field(0, 7, fc.constantFrom('5L', '7L', '1#2', 'SUN#5', 'FRI-SUN', 'tuesday')),
);

test('the words of any expression name exactly its ticks', () => {
  const start = Date.UTC(2028, 0);
  const year = range(0, 365).map((n) => DateTime.fromMillis(start + n * DAY, { zone: 'utc' }));
  fc.assert(
    fc.property(expressions, fc.constantFrom('any', 'all'), (fields, dayMatch) => {
      const cron = fields.join(' ');
      const rule = new Rule({ cron, dayMatch }, { name: 'a', since: 0 });
      const { seconds, isOn } = readBack(describeExpression(cron, dayMatch, 'a'));
      const next = (after) => rule.next(after)?.at ?? Infinity;

      const days = year.map(Number).filter((midnight) => next(midnight - 1) < midnight + DAY);
      expect(year.filter(isOn).map(Number)).toEqual(days);
      if (days.length === 0) return;
      // A day may have 86,400 ticks, so the gaps between them are sampled.
      const ticks = seconds.map((second) => days[0] + second * 1000);
      const stride = Math.ceil(ticks.length / 100);
      const sample = ticks.flatMap((at, n) =>
        n % stride ? [] : [[ticks[n - 1] ?? days[0] - 1, at]],
      );
      expect(sample.map(([before]) => [before, next(before)])).toEqual(sample);
      expect(next(ticks.at(-1))).toBeGreaterThanOrEqual(days[0] + DAY);
    }),
    { seed: 1, numRuns: 400 },
  );
});
