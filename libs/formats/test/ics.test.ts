import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY, toIso } from '#core';
import { readScheduleFiles } from '#formats';
import { scratchFolder } from '../../../test/support/scratch.js';

const event = (...lines) => ['BEGIN:VEVENT', ...lines, 'END:VEVENT'].join('\r\n');
const ics = (...events) =>
  ['BEGIN:VCALENDAR', 'VERSION:2.0', ...events, 'END:VCALENDAR', ''].join('\r\n');

async function daysOf(text) {
  const folder = scratchFolder({
    'a.yaml': 'calendars:\n  holidays: { ics: h.ics, dates: [2026-01-02] }',
    'h.ics': text,
  });
  const { files } = await readScheduleFiles([join(folder, 'a.yaml')], 0);
  return files[0].calendarsAndWindows
    .get('calendar:holidays')
    .days.map((range) => range.map((day) => toIso(day * DAY).slice(0, 10)).join('..'));
}

const HOLIDAYS = ics(
  event('UID:1', 'DTSTART;VALUE=DATE:20271224', 'DTEND;VALUE=DATE:20271227'),
  event('UID:2', 'DTSTART;VALUE=DATE:20270501'),
  event('UID:3', 'DTSTART:20270601T000000', 'DTEND:20270602T000000'),
  event('UID:4', 'DTSTART;VALUE=DATE:20270701', 'STATUS:CANCELLED'),
  event(
    'UID:5',
    'DTSTART;VALUE=DATE:20271125',
    'RRULE:FREQ=YEARLY;COUNT=4;BYMONTH=11;BYDAY=4TH',
    'EXDATE;VALUE=DATE:20281123',
  ),
  event('UID:5', 'RECURRENCE-ID;VALUE=DATE:20291122', 'DTSTART;VALUE=DATE:20291123'),
);

test.each([
  ['as exported', HOLIDAYS],
  ['with LF, a byte order mark and empty lines', `\uFEFF${HOLIDAYS.replaceAll('\r\n', '\n\n')}`],
])('a holiday file %s gives the days that its events touch', async (_, text) => {
  expect(await daysOf(text)).toEqual([
    '2026-01-02..2026-01-02',
    '2027-05-01..2027-05-01',
    '2027-06-01..2027-06-01',
    '2027-11-25..2027-11-25',
    '2027-12-24..2027-12-26',
    '2029-11-23..2029-11-23',
    '2030-11-28..2030-11-28',
  ]);
});

test('an endless yearly event is read through 2099', async () => {
  const days = await daysOf(
    ics(event('UID:1', 'DTSTART;VALUE=DATE:20271225', 'RRULE:FREQ=YEARLY')),
  );
  expect(days.at(-1)).toBe('2099-12-25..2099-12-25');
});

test('extra dates add to the first, and a leap day comes only in leap years', async () => {
  const text = ics(
    event('UID:1', 'DTSTART;VALUE=DATE:20270101', 'RDATE;VALUE=DATE:20270501'),
    event('UID:2', 'DTSTART;VALUE=DATE:20280229', 'RRULE:FREQ=YEARLY;UNTIL=20321231'),
  );
  expect((await daysOf(text)).map((range) => range.slice(0, 10))).toEqual([
    '2026-01-02',
    '2027-01-01',
    '2027-05-01',
    '2028-02-29',
    '2032-02-29',
  ]);
});

test.each([
  [
    ics(event('DTSTART:20270101T000000', 'RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30')),
    'never seems to match',
  ],
  ['<html>', 'not a usable iCalendar file'],
  [ics(), 'it has no events'],
  [ics(event('SUMMARY:x')), 'the event "x" has no DTSTART'],
  [ics(event('DTSTART:20270101T000000', 'RRULE:FREQ=SECONDLY')), 'more than 20000 occurrences'],
])('refusal %#: names the file, the line and the cause', async (text, cause) => {
  await expect(daysOf(text)).rejects.toThrow(
    new RegExp(`a.yaml:2: calendars.holidays.ics: "h.ics": .*${cause}`),
  );
});
