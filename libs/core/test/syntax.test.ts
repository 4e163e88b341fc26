import { describe, expect, test } from 'vitest';
import { ticksOf } from '#core';

// A Friday.
const from = new Date('2027-01-01T00:00:00Z');

const next = (when, count = 3, name = undefined) =>
  ticksOf(when, { from, count, name }).map((tick) => tick.toISOString().slice(0, 19));
const days = (when, count) => next(when, count).map((tick) => tick.slice(5, 10));

describe('cron', () => {
  test.each([
    ['0 9 * * 2/2', ['01-02', '01-05', '01-07', '01-09']],
    ['0 9 * * 1/2', ['01-01', '01-04', '01-06', '01-08']],
    ['0 30 0 * * SAT-SUN', ['01-02', '01-03', '01-09', '01-10']],
    ['0 0 * * 0,7', ['01-03', '01-10']],
    ['0 0 * * sun-Mon', ['01-03', '01-04', '01-10']],
    ['0 0 * * SUN-SUN', ['01-03', '01-10']],
    ['0 0 * * 7-7', ['01-03', '01-10']],
    ['0 0 * * 6-7', ['01-02', '01-03', '01-09']],
    ['0 0 * * Thursday', ['01-07', '01-14']],
    ['0 0 ? * THU', ['01-07', '01-14']],
    ['0 0 1-3,2-4,3 * ?', ['01-02', '01-03', '01-04', '02-01']],
    ['0 0 1 mar,JUL *', ['03-01', '07-01']],
    ['0 0 L * *', ['01-31', '02-28', '03-31', '04-30']],
    ['0 0 15,l * *', ['01-15', '01-31', '02-15']],
    ['0 0 * * 5L', ['01-29', '02-26', '03-26']],
    ['0 0 * * friL', ['01-29', '02-26']],
    ['0 0 * * 7L', ['01-31', '02-28']],
    ['0 0 * * 1#2', ['01-11', '02-08', '03-08']],
    ['0 0 * * MON#1,fri#5', ['01-04', '01-29', '02-01', '03-01']],
    ['0 0 15W 5,8,9 *', ['05-14', '08-16', '09-15']],
    ['0 0 1W 5,8 *', ['05-03', '08-02']],
    ['0 0 31W * *', ['01-29', '03-31', '05-31', '07-30']],
    ['0 0 LW * *', ['01-29', '02-26', '03-31']],
    ['0 0 13 * 5', ['01-08', '01-13', '01-15']],
    ['0 0 */2 * 1', ['01-03', '01-04', '01-05']],
    ['  0   0\t2 * *  ', ['01-02', '02-02']],
    ['@weekly', ['01-03', '01-10']],
    ['@Monthly', ['02-01', '03-01']],
    ['@midnight', ['01-02', '01-03']],
    ['@daily', ['01-02', '01-03']],
  ])('%j', (cron, want) => {
    expect(days({ cron }, want.length)).toEqual(want);
  });

  test.each([
    [{ cron: '*/20 * * * * *' }, ['2027-01-01T00:00:20', '2027-01-01T00:00:40']],
    [{ cron: '@hourly' }, ['2027-01-01T01:00:00', '2027-01-01T02:00:00']],
    [{ cron: '@yearly' }, ['2028-01-01T00:00:00']],
    [{ cron: '@every 1h30m' }, ['2027-01-01T01:30:00', '2027-01-01T03:00:00']],
    [{ cron: '0 0 29 2 1', dayMatch: 'all' }, ['2044-02-29T00:00:00', '2072-02-29T00:00:00']],
    [{ cron: 'CRON_TZ=Asia/Tokyo 0 12 * * *' }, ['2027-01-01T03:00:00']],
    [{ cron: 'TZ=Asia/Kolkata @daily' }, ['2027-01-01T18:30:00']],
    [{ cron: '0 12 * * *', timeZone: 'asia/tokyo' }, ['2027-01-01T03:00:00']],
    [
      { cron: ['0 3 * * *', 'TZ=Asia/Tokyo 0 12 * * *', '30 1 1 * *'] },
      ['2027-01-01T01:30:00', '2027-01-01T03:00:00', '2027-01-02T03:00:00'],
    ],
  ])('%j', (when, want) => {
    expect(next(when, want.length)).toEqual(want);
  });

  test('an expression that never matches is valid and has no ticks', () => {
    expect(next({ cron: '0 0 31 2 *' })).toEqual([]);
  });

  test.each([
    ['*0/10 * * * ?', 'minute field'],
    ['15/0 * * * *', 'minute field; a step must be 1 or more'],
    ['', 'got 0 in ""'],
    ['* * * *', 'expected five fields'],
    ['0 0 0 * * * 2027', 'got 7'],
    ['60 * * * * *', 'second field'],
    ['0 24 * * *', 'hour field'],
    ['0 22-2 * * *', 'write it as two ranges'],
    ['0 0 0 * *', 'day of month field'],
    ['0 0 32W * *', 'day of month field'],
    ['0 0 L-2 * *', 'day of month field'],
    ['0 0 1, * *', 'day of month field'],
    ['0 0 * 13 *', 'month field'],
    ['0 0 * * 8', 'weekday field'],
    ['0 0 * * L', 'weekday field'],
    ['0 0 * * 1#6', 'weekday field'],
    ['0 0 * * FUN', 'weekday field'],
    ['H(50-70) * * * *', 'minute field'],
    ['H/0 * * * *', 'minute field'],
    ['1H * * * *', 'minute field'],
    ['0H * * * *', 'minute field'],
    ['H-5 * * * *', 'minute field'],
    ['@dayly', 'did you mean "@daily"?'],
    ['@daily 5', 'stands alone'],
    ['@reboot', 'runOnStart'],
    ['@every 500ms', 'whole seconds'],
    ['TZ=Mars/Olympus 0 0 * * *', 'unknown time zone'],
    ['TZ= 0 0 * * *', 'unknown time zone'],
  ])('refuses %j', (cron, message) => {
    expect(() => next({ cron })).toThrow(message);
  });

  test('refuses a prefix that contradicts timeZone', () => {
    expect(() => next({ cron: 'TZ=Asia/Tokyo @daily', timeZone: 'UTC' })).toThrow('keep one');
  });
});

describe('H', () => {
  test('keeps its value for a name, in every release', () => {
    expect(next({ cron: 'H H * * *' }, 2, 'backup')).toEqual([
      '2027-01-01T09:45:00',
      '2027-01-02T09:45:00',
    ]);
  });

  test('spreads names over its range, and keeps its step', () => {
    const firsts = new Set();
    for (let index = 0; index < 200; index++) {
      const name = `tenant-${index}`;
      firsts.add(next({ cron: 'h(10-19) 1 * * *' }, 1, name)[0].slice(14, 16));
      const ticks = ticksOf({ cron: 'H/15 * * * *' }, { from, count: 6, name });
      expect(ticks[5] - ticks[0]).toBe(75 * 60_000);
    }
    expect([...firsts].sort().join(' ')).toBe('10 11 12 13 14 15 16 17 18 19');
  });
});

describe('every', () => {
  test('counts from the creation second', () => {
    const ticks = ticksOf({ every: '90s' }, { from: new Date(10_700), count: 2 });
    expect(ticks.map(Number)).toEqual([100_000, 190_000]);
  });

  test.each(['1h30m', '90m', '1.5h', ' 1H 30M ', '5400 s'])('reads %j', (every) => {
    expect(next({ every }, 1)).toEqual(['2027-01-01T01:30:00']);
  });

  test.each([
    ['0s', 'at least 1s'],
    ['1.5s', 'whole seconds'],
    ['90', 'with units'],
    [90, 'with units'],
    ['-5m', 'with units'],
    ['5 months', 'with units'],
    ['1M', 'minutes or months'],
    ['99999w', '100 years'],
  ])('refuses %j', (every, message) => {
    expect(() => next({ every })).toThrow(message);
  });
});

describe('at', () => {
  test.each([
    ['2027-07-01T09:00', '2027-07-01T07:00:00'],
    ['2027/7/1 9:00:00', '2027-07-01T07:00:00'],
    ['2027-07-01', '2027-06-30T22:00:00'],
    ['2027-07-01t09:00z', '2027-07-01T09:00:00'],
    ['2027-07-01 09:00 UTC', '2027-07-01T09:00:00'],
    ['2027-07-01 09:00:00 -0500', '2027-07-01T14:00:00'],
    ['2027-07-01T09:00:00.001Z', '2027-07-01T09:00:01'],
    ['2027-03-28T02:30', '2027-03-28T01:00:00'],
    ['2027-10-31T02:30', '2027-10-31T00:30:00'],
    [new Date('2127-07-01T09:00Z'), '2127-07-01T09:00:00'],
  ])('%j in Berlin', (at, want) => {
    expect(next({ at, timeZone: 'Europe/Berlin' })).toEqual([want]);
  });

  test('a list is sorted, merged, and strictly after the start', () => {
    const at = ['2027-03-01', '2027-01-01', '2027-02-01', '2027-02-01T01:00+01:00'];
    expect(days({ at })).toEqual(['02-01', '03-01']);
  });

  test.each([
    ['01/02/2027', 'year first'],
    ['09:00', 'year first'],
    ['2027-02-30', 'not a date and time that exists'],
  ])('refuses %j', (at, message) => {
    expect(() => next({ at })).toThrow(message);
  });
});

test.each([
  ['Europe/Londn', 'did you mean "Europe/London"?'],
  ['America/New York', 'did you mean "America/New_York"?'],
  ['Tokyo', 'did you mean "Asia/Tokyo"?'],
  ['BST', 'unknown time zone'],
  ['+01:00', 'unknown time zone'],
  ['local', 'unknown time zone'],
  ['', 'unknown time zone'],
])('refuses the zone %j', (timeZone, message) => {
  expect(() => next({ cron: '@daily', timeZone })).toThrow(message);
});

test('a suspended schedule has no ticks that would run', () => {
  expect(next({ cron: '@daily', suspend: true })).toEqual([]);
});
