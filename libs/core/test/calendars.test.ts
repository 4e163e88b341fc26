import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import {
  DAY,
  describeTiming,
  HOUR,
  LOOKAHEAD,
  noticesOfSets,
  parseSet,
  planTicks,
  Rule,
  ticksAfter,
  ticksOf,
  Timetable,
  toIso,
  withReferences,
} from '#core';

// A Friday.
const T = Date.parse('2027-01-01T00:00Z');
const calendars = {
  closed: { weekdays: ['Sat', 'sunday'], dates: ['2027-05-31', '2027-12-24..2027-12-31'] },
  all: { weekdays: ['mon-sun'] },
};
const windows = { night: { start: '0 22 * * *', end: '0 2 * * *' } };
const closed = [{ calendar: 'closed' }];

const next = (when, count) =>
  ticksOf(when, { from: new Date(T), count, calendars, windows }).map((at) =>
    toIso(at).slice(5, 16),
  );

function compile(when, since = T) {
  const problems = [];
  const set = parseSet({ schedules: { a: { ...when, job: 'x' } }, calendars, windows }, problems);
  expect(problems).toEqual([]);
  const schedule = withReferences(set.schedules.get('a'), set.calendarsAndWindows);
  return { set, schedule, timetable: new Timetable(schedule, { name: 'a', since }) };
}

test.each([
  [
    { cron: '0 9 * * *', startAt: '2027-01-02T09:00', endAt: '2027-01-03' },
    ['01-02T09:00', '01-03T09:00'],
  ],
  [
    { every: '1h', startAt: '2027-01-01T01:30Z', endAt: '2027-01-01T03:00Z' },
    ['01-01T02:00', '01-01T03:00'],
  ],
  [{ cron: '0 9 * * *', except: closed }, ['01-01T09:00', '01-04T09:00', '01-05T09:00']],
  [
    { cron: '0 9 * * *', only: ['2027-02-28..2027-03-01'], except: ['2027-03-01'] },
    ['02-28T09:00'],
  ],
  [
    { cron: '0 */2 * * *', except: ['08:00-22:00', '00:00-06:00'] },
    ['01-01T06:00', '01-01T22:00', '01-02T06:00'],
  ],
  [{ cron: '0 */2 * * *', only: ['22:00-02:00'] }, ['01-01T22:00', '01-02T00:00', '01-02T22:00']],
  [
    { cron: '0 */2 * * *', only: [{ window: 'night' }] },
    ['01-01T22:00', '01-02T00:00', '01-02T22:00'],
  ],
  [
    { cron: '0 8 * * *', timeZone: 'Asia/Tokyo', except: closed },
    ['01-03T23:00', '01-04T23:00', '01-05T23:00'],
  ],
  [{ cron: '0 0 29 2 *', only: ['2032-02-29'] }, ['02-29T00:00']],
])('%j', (when, want) => {
  expect(next(when, 3)).toEqual(want);
});

test.each([
  [
    'previous',
    ['2027-01-29', '2027-02-26', '2027-03-31', '2027-04-30', '2027-05-28'],
    ['2027-12-23', '2028-02-29'],
  ],
  [
    'next',
    ['2027-02-01', '2027-03-01', '2027-03-31', '2027-04-30', '2027-06-01'],
    ['2028-01-03', '2028-02-29'],
  ],
])('the last day of the month, moved to the %s business day', (onExcluded, first, later) => {
  const { timetable } = compile({ cron: '0 18 L * *', except: closed, onExcluded });
  const dues = ticksAfter(timetable, T, 14).map((at) => toIso(timetable.dueAt(at)));
  expect([...dues.slice(0, 5), dues[11], dues[13]]).toEqual(
    [...first, ...later].map((day) => `${day}T18:00:00.000Z`),
  );
});

test('a moved tick keeps its local time across a clock change', () => {
  const { timetable } = compile({
    cron: '0 18 28 3 *',
    timeZone: 'Europe/London',
    except: closed,
    onExcluded: 'previous',
  });
  expect(toIso(timetable.dueAt(Date.parse('2027-03-28T17:00Z')))).toBe('2027-03-26T18:00:00.000Z');
});

test('no tick is moved back to before the schedule was created', () => {
  const saturday = Date.parse('2027-01-30T12:00Z');
  const { timetable } = compile(
    { cron: '0 18 L * *', except: closed, onExcluded: 'previous' },
    saturday,
  );
  expect(toIso(timetable.next(saturday).at)).toBe('2027-02-28T18:00:00.000Z');
});

test('daily at 06:00 with 300 s of jitter is due once a day, between 06:00 and 06:05', () => {
  const delaysOf = (jitterSeconds) => {
    const { timetable } = compile({ cron: '0 6 * * *', jitterSeconds });
    return ticksAfter(timetable, T, 365).map(
      (at, day) => timetable.dueAt(at) - (T + day * DAY + 6 * HOUR),
    );
  };
  const delays = delaysOf(300);
  expect(delays.filter((ms) => ms < 0 || ms >= 300_000)).toEqual([]);
  expect(new Set(delays.map((ms) => Math.floor(ms / 60_000))).size).toBe(5);
  expect(delaysOf(300)).toEqual(delays);
  expect(delaysOf({ min: 60, max: 61 }).filter((ms) => ms < 60_000 || ms >= 61_000)).toEqual([]);
});

test.each([
  { cron: '* * * * * *', except: [{ calendar: 'all' }] },
  { cron: '0 9 * * *', except: [{ calendar: 'all' }], onExcluded: 'previous' },
  { cron: '0 9 * * *', only: ['2020-01-01'], onExcluded: 'next' },
  { cron: '0 9 * * SAT', timeZone: 'Europe/London', except: closed },
  { every: '1s', only: ['09:00-10:00'], except: ['08:00-11:00'] },
  { cron: '0 12 * * *', only: [{ window: 'night' }], onExcluded: 'next' },
  { cron: '@daily', only: [] },
])('%j gets a notice after a bounded search', (when) => {
  const steps = vi.spyOn(Rule.prototype, 'next');
  expect(noticesOfSets([compile(when).set], T).notices).toMatchObject([
    { message: expect.stringContaining('nothing would run') },
  ]);
  expect(steps.mock.calls.length).toBeLessThan(1000);
  steps.mockRestore();
});

test.each([
  [{ except: ['12/24/27'] }, 'except[0]: expected a date such as'],
  [{ except: ['2027-02-30'] }, 'not a date and time that exists'],
  [{ except: ['2027-02-03..2027-02-01'] }, 'to a later one'],
  [{ only: ['25:00-06:00'] }, 'times of day'],
  [{ only: ['closed'] }, '{ calendar: "closed" }'],
  [{ only: [{ calendar: 'clsed' }] }, 'unknown calendar "clsed"; did you mean "closed"?'],
  [{ startAt: '2027-02-01', endAt: '2027-01-01' }, 'endAt: this is before "startAt"'],
  [{ cron: '* * * * * *', jitterSeconds: 86_400 }, 'more than 1000 ticks'],
  [{ jitterSeconds: { min: 5, max: 1 } }, 'jitterSeconds.min: this is above "max"'],
  [{ cron: '*/30 * * * *', except: closed, onExcluded: 'next' }, 'at most 24 ticks a day'],
])('refuses %j', (fields, message) => {
  expect(() => next({ cron: '@daily', ...fields }, 1)).toThrow(message);
});

test('a range of weekdays has two ends', () => {
  const options = { from: new Date(T), calendars: { c: { weekdays: ['mon-wed-fri'] } } };
  expect(() => ticksOf({ cron: '@daily' }, options)).toThrow('unknown weekday "wed-fri"');
});

test('a rule is described in words', () => {
  const timing = { cron: '0 18 L * *', except: closed, onExcluded: 'previous', jitterSeconds: 300 };
  expect(describeTiming('a', timing)).toBe(
    'At 18:00, on the last day of the month; except on days in closed; otherwise on the previous open day; delayed by up to 300 s',
  );
});

test('a producer that wakes when told stages every run in time, and covers every tick once', () => {
  const schedules = fc.record({
    cron: fc.constantFrom('0 9,18 * * *', '0 18 L * *', '30 1 * * SUN', '0 */3 * * *'),
    timeZone: fc.constant('Europe/London'),
    except: fc.subarray([
      { calendar: 'closed' },
      '00:00-04:00',
      '2027-03-24..2027-03-30',
      { window: 'night' },
    ]),
    onExcluded: fc.constantFrom('skip', 'previous', 'next'),
    jitterSeconds: fc.constantFrom(0, 600),
  });
  const covered = fc.property(schedules, fc.integer({ min: 0, max: 12 * DAY }), (when, outage) => {
    const start = Date.parse('2027-03-20T00:00Z');
    const { schedule, timetable } = compile(when, start);
    const seen = [];
    let [position, now] = [{ cursor: start }, start + outage];
    for (let first = true; now < start + 16 * DAY; first = false) {
      position = planTicks(schedule, timetable, position, now, now + LOOKAHEAD);
      for (const { at, through = at, dueAt = at, skip, pendingSkip } of position.steps) {
        const ticks = ticksAfter(timetable.rule, at - 1, Infinity, through);
        seen.push(...ticks);
        expect(new Set(ticks.map((tick) => timetable.dueAt(tick) === undefined))).toEqual(
          new Set([(skip ?? pendingSkip) === 'Excluded']),
        );
        if (skip) expect(through).toBeLessThanOrEqual(now);
        if (!first && !skip) expect(dueAt).toBeGreaterThanOrEqual(now);
      }
      expect(position.wakeAt).toBeGreaterThan(now);
      now = position.wakeAt;
    }
    expect(seen).toEqual(ticksAfter(timetable.rule, start, Infinity, position.cursor));
  });
  fc.assert(covered, { seed: 20_270_328, numRuns: 60 });
});
