import { expect, test } from 'vitest';
import { describeProblem, dialectNotice, noticesOfSets, parseSet, ticksOf } from '#core';

test.each([
  ['20 7 3 * ? *', /with seconds first, as "At 03:07:20"; AWS .* write "20 7 3 \* \?"$/],
  ['0 12 ? * 2-6 *', /only in February through June"; AWS .* write "0 12 \? \* MON-FRI"$/],
  ['TZ=Asia/Tokyo 0/15 * * * ? *', /as "Every 15 seconds in Asia\/Tokyo"; AWS/],
  ['0 0 12 ? * 2', /only on Tuesday"; Quartz .* write "0 0 12 \? \* MON"/],
  ['0 15 10 ? * 6#3', /third Saturday .* write "0 15 10 \? \* FRI#3"/],
  ['0 15 10 ? * 6L', /last Saturday .* write "0 15 10 \? \* FRIL"/],
  ['0 12 ? * 1', /only on Monday"; Quartz and AWS count Sunday as 1/],
  ['0 0 12 ? *', /on day 12 of the month"; .* a field may be missing/],
  ['0 0 9 1-7 * MON', /or on Monday"; Spring needs both/],
  ['H H 1-7 * 1', /Jenkins needs both/],
  ['0 0 */2 * 1', /a crontab needs both/],
])('%j gets a notice that says how it is read', (cron, notice) => {
  expect(dialectNotice(cron)).toMatch(notice);
});

test.each([
  ['20 7 3 * * *'],
  ['0 0 12 * * ?'],
  ['0 0 12 ? * MON#2'],
  ['0 0 12 ? * 0'],
  ['0 0 9 * * 1-5'],
  ['0 0 1,15 * 5'],
  ['H/15 * * * *'],
  ['@weekly'],
  ['@every 5m'],
  ['0 0 9 1-7 * MON', 'any'],
])('%j gets none', (cron, dayMatch) => {
  expect(dialectNotice(cron, dayMatch)).toBeUndefined();
});

test.each([
  ['0 18 ? * MON-FRI *', /AWS .* write "0 18 \? \* MON-FRI"$/],
  ['0 12 * * ? 2027', /AWS .* write "0 12 \* \* \?", with "startAt" and "endAt"/],
  ['cron(0 8 ? * 2 *)', /AWS .* write "0 8 \? \* MON"$/],
  ['rate(5 minutes)', /use the field "every"$/],
  ['at(2027-03-01T09:00:00)', /use the field "at"$/],
  ['0 15 10 ? * 6L *', /Quartz .* write "0 15 10 \? \* FRIL"$/],
])('%j is refused, with what to write', (cron, advice) => {
  expect(() => ticksOf({ cron }, { from: new Date(0), count: 1 })).toThrow(advice);
});

test('lists of expressions and windows get the notice too', () => {
  const cron = '20 7 3 * ? *';
  const definitions = {
    schedules: { a: { cron: ['@daily', cron], job: 'x' } },
    windows: { w: { start: '0 1 * * *', end: cron } },
  };
  expect(noticesOfSets([parseSet(definitions, [])], 0).notices.map(describeProblem)).toEqual([
    expect.stringMatching(/^schedules.a.cron: .*At 03:07:20/),
    expect.stringMatching(/^windows.w.end: .*At 03:07:20/),
  ]);
});
