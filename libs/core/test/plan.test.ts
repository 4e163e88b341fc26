import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { countTicks, DAY, HOUR, LOOKAHEAD, planTicks, SECOND, ticksAfter, Timetable } from '#core';

const T = Date.parse('2027-01-01T00:00:00Z');
const YEAR = 365 * DAY;

function plan(schedule, now, position = { cursor: T }) {
  const rule = new Timetable(schedule, { name: 'test', since: T });
  return planTicks(schedule, rule, position, now, now + LOOKAHEAD);
}

test('stages what is due within the lookahead, and wakes that long before the next tick', () => {
  expect(plan({ every: '2s' }, T)).toMatchObject({
    steps: [{ at: T + 2000 }, { at: T + 4000 }],
    cursor: T + 4000,
    next: T + 6000,
    wakeAt: T + 1000,
  });
});

test('a tick that is not yet due supersedes nothing', () => {
  expect(plan({ every: '3s' }, T + 5000).steps).toEqual(
    [3000, 6000, 9000].map((ms) => ({ at: T + ms })),
  );
});

test.each([
  [{ every: '1s' }, { count: YEAR / SECOND - 1 }],
  [{ cron: '* * * * * *', timeZone: 'Europe/London' }, { counted: YEAR / SECOND - 1 }],
])('a year of %j is one stretch and one run', (schedule, size) => {
  expect(plan(schedule, T + YEAR).steps.slice(0, 2)).toEqual([
    { at: T + SECOND, through: T + YEAR - SECOND, ...size, skip: 'Superseded' },
    { at: T + YEAR },
  ]);
});

test('counting by the hour agrees with finding each tick, across clock changes', () => {
  const rules = fc.record({
    cron: fc.constantFrom(
      '*/7 * * * *',
      '10,40 15,45 0-3 * * *',
      '0 2 * * *',
      '*/20 1-2 * * 0',
      '*/25 * 1,2 * * 0',
    ),
    timeZone: fc.constantFrom('Europe/London', 'Australia/Lord_Howe', 'Asia/Kathmandu'),
    dst: fc.constantFrom('once', 'wall-clock'),
  });
  const starts = fc.constantFrom('2027-03-27', '2027-10-02', '2027-10-30').map(Date.parse);
  fc.assert(
    fc.property(rules, starts, fc.nat(DAY), (when, start, shift) => {
      const { rule } = new Timetable(when, { name: 'test', since: T });
      const ticks = ticksAfter(rule, start - shift, Infinity, start + 9 * DAY + shift);
      expect(countTicks(rule, { at: ticks[0], through: ticks.at(-1) })).toBe(ticks.length);
    }),
  );
});

test('ticks past the starting deadline are skipped for that reason, and one at it is not', () => {
  const schedule = { every: '1h', catchUp: 'all', startingDeadlineSeconds: 3600 };
  expect(plan(schedule, T + 4 * HOUR).steps).toEqual([
    { at: T + HOUR, through: T + 2 * HOUR, count: 2, skip: 'StartingDeadlineExceeded' },
    { at: T + 3 * HOUR },
    { at: T + 4 * HOUR },
  ]);
});

test('a suspended schedule stages nothing, and wakes when a tick is due', () => {
  expect(plan({ every: '2s', suspend: true }, T + 5000)).toMatchObject({
    steps: [{ at: T + 2000, through: T + 4000, count: 2, skip: 'Suspended' }],
    wakeAt: T + 6000,
  });
});

test('a local time that has fired is skipped only once it is due again', () => {
  const position = { cursor: T + HOUR, wallClocks: { UTC: T + 2 * HOUR } };
  const schedule = { cron: '0 2 * * *' };
  expect(plan(schedule, T + 2 * HOUR - 1, position)).toMatchObject({
    steps: [],
    wakeAt: T + 2 * HOUR,
  });
  expect(plan(schedule, T + 2 * HOUR, position).steps).toMatchObject([{ skip: 'AlreadyFired' }]);
});

test('however a producer is interrupted, its plans cover every tick exactly once', () => {
  const schedules = fc.record({
    cron: fc.constantFrom('*/7 * * * *', '30 1,2 * * *', '0-59/20 0-3 * * *', '@every 50m'),
    timeZone: fc.constant('Europe/London'),
    catchUp: fc.constantFrom('latest', 'all'),
    catchUpLimit: fc.integer({ min: 1, max: 5 }),
    startingDeadlineSeconds: fc.option(fc.integer({ min: 1, max: 9000 }), { nil: undefined }),
  });
  const starts = fc.constantFrom(Date.parse('2027-03-27T20:00Z'), Date.parse('2027-10-30T20:00Z'));
  const pauses = fc.array(fc.integer({ min: 0, max: 4 * HOUR }), { minLength: 1, maxLength: 20 });

  const covered = fc.property(schedules, starts, pauses, (schedule, start, gaps) => {
    const rule = new Timetable(schedule, { name: 'test', since: T });
    const seen = [];
    let position = { cursor: start };
    let now = start;
    for (const gap of gaps) {
      now += gap;
      position = plan(schedule, now, position);
      const dueRuns = position.steps.filter((step) => !step.skip && step.at <= now);
      expect(dueRuns.length).toBeLessThanOrEqual(
        schedule.catchUp === 'all' ? schedule.catchUpLimit : 1,
      );
      for (const { at, through = at, count = 1, skip } of position.steps) {
        const ticks = ticksAfter(rule, at - 1, Infinity, through);
        expect(ticks).toHaveLength(count);
        expect(skip).not.toBe('AlreadyFired');
        seen.push(...ticks);
      }
    }
    expect(seen).toEqual(ticksAfter(rule, start, Infinity, now + LOOKAHEAD));
  });
  fc.assert(covered, { seed: 20_271_031, numRuns: 300 });
});

test('finding the newest ticks of a long outage takes few steps, however they are spread', () => {
  const schedule = { cron: ['* * * * * MON', '0 0 31 2 *'], catchUp: 'all' };
  const rule = new Timetable(schedule, { name: 'test', since: T });
  const next = vi.spyOn(rule.rule, 'next');
  const now = Date.parse('2027-12-26T12:00Z');
  const [stretch, ...runs] = planTicks(schedule, rule, { cursor: T }, now, now).steps;
  const lastTick = Date.parse('2027-12-20T23:59:59Z');
  expect([stretch.through, runs.length, runs.at(-1).at]).toEqual([
    lastTick - 1000 * SECOND,
    1000,
    lastTick,
  ]);
  expect(next.mock.calls.length).toBeLessThan(20_000);
});
