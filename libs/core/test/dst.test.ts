import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY, MINUTE, Rule, ticksAfter, toIso } from '#core';

const { cases } = JSON.parse(readFileSync('test/fixtures/dst.json', 'utf8'));

function ticksBetween(when, from, until) {
  return ticksAfter(new Rule(when, { name: 'test', since: from }), from, Infinity, until);
}

describe.each(['once', 'wall-clock'])('dst: %s', (dst) => {
  test.each(cases)('$cron in $timeZone from $from', ({ cron, timeZone, from, until, ...want }) => {
    const ticks = ticksBetween({ cron, timeZone, dst }, Date.parse(from), Date.parse(until));
    expect(ticks).toEqual(want[dst].map(Date.parse));
  });
});

test.each([
  ['0 0 * * *', 'America/Santiago', '2022-09-10T12:00Z', ['2022-09-11T04:00', '2022-09-12T03:00']],
  ['0 9 * * *', 'Pacific/Apia', '2011-12-29T20:00Z', ['2011-12-30T10:00', '2011-12-30T19:00']],
  [
    '* 30 2 * * *',
    'America/New_York',
    '2025-03-09T06:00Z',
    ['2025-03-09T07:00', '2025-03-10T06:30'],
  ],
  ['30 2 9 3 *', 'America/New_York', '2024-04-01T00:00Z', ['2025-03-09T07:00', '2026-03-09T06:30']],
])('%s in %s fires once, right after the gap that swallowed it', (cron, timeZone, from, want) => {
  const rule = new Rule({ cron, timeZone }, { name: '', since: 0 });
  expect(ticksAfter(rule, Date.parse(from), 2).map((at) => toIso(at).slice(0, 16))).toEqual(want);
});

// Chile put off that year's change from the 4th to the 11th at short notice, so zone data differs.
test('midnight in Santiago fires once on each day of September 2022', () => {
  const when = { cron: '0 0 * * *', timeZone: 'America/Santiago' };
  const ticks = ticksBetween(when, Date.parse('2022-09-01'), Date.parse('2022-10-01'));
  expect(ticks.map((at) => new Date(at).getUTCDate())).toEqual(
    Array.from({ length: 30 }, (_, index) => index + 1),
  );
});

test('*/30 in Melbourne fires every 30 real minutes through the repeated hour', () => {
  const from = Date.parse('2024-04-06T14:00Z');
  const when = { cron: '*/30 * * * *', timeZone: 'Australia/Melbourne' };
  expect(ticksBetween(when, from, from + 240 * MINUTE)).toEqual(
    [1, 2, 3, 4, 5, 6, 7, 8].map((n) => from + n * 30 * MINUTE),
  );
});

test('a wall-clock rule that only ever matches inside a gap has no ticks', () => {
  const when = { cron: '30 2 * 3 0#2', timeZone: 'America/New_York', dst: 'wall-clock' };
  expect(new Rule(when, { name: '', since: 0 }).next(Date.parse('2025-01-01'))).toBeUndefined();
});

describe('against a minute-by-minute walk', () => {
  // The walk reads the clock through Intl and shares no code with the product.
  const stretches = [
    ['America/New_York', '2026-03-08'],
    ['America/New_York', '2026-11-01'],
    ['Europe/London', '2026-10-25'],
    ['Australia/Lord_Howe', '2026-04-05'],
    ['Australia/Lord_Howe', '2026-10-04'],
    ['America/Santiago', '2022-09-11'],
    ['America/Havana', '2025-11-02'],
    ['Antarctica/Troll', '2025-03-30'],
    ['Antarctica/Troll', '2025-10-26'],
    ['Pacific/Apia', '2011-12-30'],
    ['Asia/Kathmandu', '2028-02-29'],
    ['UTC', '2027-01-01'],
  ].map(([timeZone, date]) => {
    const clock = new Intl.DateTimeFormat('sv', {
      timeZone,
      dateStyle: 'short',
      timeStyle: 'short',
    });
    const minutes = Array.from({ length: 6 * 1440 }, (_, index) => {
      const at = Date.parse(date) - 3 * DAY + index * MINUTE;
      return { at, wall: Date.parse(`${clock.format(at).replace(' ', 'T')}Z`) };
    });
    return { timeZone, minutes, [fc.toStringMethod]: () => `${timeZone} ${date}` };
  });

  const field = (min, max) => {
    const value = fc.integer({ min, max });
    const range = fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b));
    return fc.oneof(
      fc.constant({ text: '*', has: () => true }),
      fc.integer({ min: 2, max: 20 }).map((step) => ({
        text: `*/${step}`,
        has: (n) => (n - min) % step === 0,
      })),
      fc.array(value, { minLength: 1, maxLength: 4 }).map((list) => ({
        text: list.join(','),
        has: (n) => list.includes(n),
      })),
      range.map(([a, b]) => ({ text: `${a}-${b}`, has: (n) => n >= a && n <= b })),
    );
  };
  const mostlyOpen = (min, max) =>
    fc.oneof(fc.constant({ text: '*', has: () => true }), field(min, max));

  function walk({ stretch, minute, hour, date, weekday, dst, dayMatch }) {
    const matches = (wall) => {
      const time = new Date(wall);
      const days = [date.has(time.getUTCDate()), weekday.has(time.getUTCDay())];
      const either = dayMatch === 'any' && date.text !== '*' && weekday.text !== '*';
      const onDay = either ? days.some(Boolean) : days.every(Boolean);
      return onDay && hour.has(time.getUTCHours()) && minute.has(time.getUTCMinutes());
    };
    const once = dst === 'once' && !minute.text.startsWith('*') && !hour.text.startsWith('*');
    let reached = stretch.minutes[0].wall - MINUTE;
    return stretch.minutes.filter(({ wall }) => {
      if (!once) return matches(wall);
      let hit = false;
      for (; reached < wall; reached += MINUTE) hit ||= matches(reached + MINUTE);
      return hit;
    });
  }

  test('ticks agree, wherever the search starts', () => {
    const input = fc.record({
      stretch: fc.constantFrom(...stretches),
      minute: field(0, 59),
      hour: fc.oneof(field(0, 3), field(0, 23)),
      date: mostlyOpen(1, 31),
      weekday: mostlyOpen(0, 6),
      dst: fc.constantFrom('once', 'wall-clock'),
      dayMatch: fc.constantFrom('any', 'all'),
      start: fc.integer({ min: DAY, max: 4 * DAY }),
    });
    const agree = fc.property(input, (given) => {
      const { stretch, minute, hour, date, weekday, dst, dayMatch, start } = given;
      const cron = `${minute.text} ${hour.text} ${date.text} * ${weekday.text}`;
      const from = stretch.minutes[0].at + start;
      const when = { cron, timeZone: stretch.timeZone, dst, dayMatch };
      expect(ticksBetween(when, from, stretch.minutes.at(-1).at)).toEqual(
        walk(given)
          .map(({ at }) => at)
          .filter((at) => at > from),
      );
    });
    fc.assert(agree, { seed: 20_260_308, numRuns: 400 });
  });
});
