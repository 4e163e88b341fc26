import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY, toIso } from '#core';
import { readScheduleFiles } from '#formats';
import { scratchFolder } from '../../../test/support/scratch.js';

const event = (...lines) => ['BEGIN:VEVENT', ...lines, 'END:VEVENT'].join('\r\n');
const ics = (...events) =>
  ['BEGIN:VCALENDAR', 'VERSION:2.0', ...events, 'END:VCALENDAR', ''].join('\r\n');

async function calendarOf(text, fields = '') {
  const folder = scratchFolder({
    'a.yaml': `calendars:\n  holidays: { ics: h.ics${fields} }`,
    'h.ics': text,
  });
  const { files, notices } = await readScheduleFiles([join(folder, 'a.yaml')], 0);
  const { days } = files[0].calendarsAndWindows.get('calendar:holidays');
  return { days, notices: notices.map(({ message }) => message) };
}

const show = (day) => toIso(day * DAY).slice(0, 10);

async function daysOf(text) {
  const { days } = await calendarOf(text, ', dates: [2026-01-02]');
  return days.map((range) => range.map(show).join('..'));
}

/** Each day as it is written in the file, without the year if that is 2027. */
async function eachDay(...components) {
  const { days } = await calendarOf(ics(...components));
  return days
    .flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, n) => show(first + n)))
    .map((date) => date.replaceAll('-', '').replace(/^2027/, ''))
    .join(' ');
}

/** An event of one series, from its lines with | between them. */
const series = (lines) => event('UID:1', ...lines.split('|'));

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
  ['with folded lines', HOLIDAYS.replaceAll(';', '\r\n ;')],
  ['in lower case', HOLIDAYS.toLowerCase()],
  ['without VALUE=DATE', HOLIDAYS.replaceAll(';VALUE=DATE', '')],
  ['in Latin-1', Buffer.from(HOLIDAYS.replace('UID:2', 'SUMMARY:Fête\r\nUID:2'), 'latin1')],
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

test('quarter ends are all there', async () => {
  const rule = 'FREQ=YEARLY;BYMONTH=3,6,9,12;BYMONTHDAY=-1;UNTIL=20321231';
  const years = ['', 2028, 2029, 2030, 2031, 2032];
  expect(await eachDay(series(`DTSTART;VALUE=DATE:20270331|RRULE:${rule}`))).toBe(
    years.flatMap((year) => ['0331', '0630', '0930', '1231'].map((day) => year + day)).join(' '),
  );
});

const WEEKLY = 'RRULE:FREQ=WEEKLY;COUNT=3';
const WINDOWS = 'DTSTART;TZID=W. Europe Standard Time:20270301T090000';
const LOS_ANGELES = 'DTSTART;TZID=America/Los_Angeles:20270301T200000';

test.each([
  ['DTSTART:20271225', '1225'],
  ['DTSTART:2027-12-25|DTEND:2027-12-27', '1225 1226'],
  ['DTSTART:20271225|DURATION:P3D', '1225 1226 1227'],
  ['DTSTART:20271225T220000|DURATION:PT2H', '1225'],
  ['DTSTART:20271225T220000|DURATION:PT2H1S', '1225 1226'],
  ['DTSTART;TZID=Mars:20271225T220000|DTEND;TZID=Mars:20271226T010000', '1225 1226'],
  [`${LOS_ANGELES}|DTEND:20270302T050000Z`, '0301'],
  ['DTSTART:20271225|BEGIN:VALARM|DURATION:P9D|END:VALARM', '1225'],
  ['DTSTART:20270301|RDATE:20270401|EXDATE:20270301', '0401'],
  ['DTSTART:20270301|EXDATE:20270301', ''],
  ['DTSTART:20270301|RDATE:20270401,20270501|RDATE:20270201|EXDATE:20270401', '0201 0301 0501'],
  ['DTSTART:20270301|DTEND:20270303|RDATE:20270401T120000', '0301 0302 0401 0402'],
  [
    'DTSTART:20270301T090000Z|RDATE;VALUE=PERIOD:20270401T230000Z/PT2H,20270501T000000Z/20270502T000000Z',
    '0301 0401 0402 0501',
  ],
  [`DTSTART:20270301|${WEEKLY}|EXDATE:20270301,20270315`, '0308'],
  [`DTSTART:20270301|${WEEKLY}|EXDATE;TZID=Asia/Tokyo:20270308T000000`, '0301 0315'],
  [`DTSTART:20270301|${WEEKLY}|RRULE:FREQ=MONTHLY;COUNT=2`, '0301 0308 0315 0401'],
  [`DTSTART:20270301|${WEEKLY}|EXRULE:FREQ=DAILY;INTERVAL=14;COUNT=2`, '0308'],
  [`${LOS_ANGELES}|${WEEKLY}|EXDATE;VALUE=DATE:20270308`, '0301 0315'],
  [`${LOS_ANGELES}|${WEEKLY}|EXDATE:20270308T200000`, '0301 0315'],
  [`${LOS_ANGELES}|${WEEKLY}|EXDATE:20270316T030000Z`, '0301 0308'],
  [`${LOS_ANGELES}|${WEEKLY}|EXDATE;TZID=Europe/Paris:20270309T050000`, '0301 0315'],
  [`${LOS_ANGELES}|RDATE:20270402T030000Z`, '0301 0401'],
  [`${LOS_ANGELES}|RRULE:FREQ=DAILY;UNTIL=20270303T040000Z`, '0301 0302'],
  [`${LOS_ANGELES}|RRULE:FREQ=DAILY;UNTIL=20270303T035959Z`, '0301'],
  [`${LOS_ANGELES}|RRULE:FREQ=DAILY;UNTIL=20270302`, '0301 0302'],
  ['DTSTART:20270301|RRULE:FREQ=DAILY;UNTIL=20270302T000000Z', '0301 0302'],
  ['DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=9;UNTIL=20270302', '0301 0302'],
  ['DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=2;BYHOUR=9,10', '0301 0302'],
  ['DTSTART:20270301|RRULE:FREQ=WEEKLY;BYDAY=MO, WE;COUNT=3;', '0301 0303 0308'],
  ['DTSTART:20270131|RRULE:FREQ=MONTHLY;COUNT=3', '0131 0331 0531'],
  ['DTSTART:20270131|RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD;COUNT=2', '0131 0228'],
  ['DTSTART;TZID=Europe/Berlin:20270327T023000|RRULE:FREQ=DAILY;COUNT=3', '0327 0328 0329'],
  ['DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=10|EXRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA', '0307'],
  ['DTSTART:20270301|RDATE:20990301|EXRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA', '20990301'],
  [`${WINDOWS}|RRULE:FREQ=WEEKLY;UNTIL=20270316T080000Z`, '0301 0308 0315'],
  [`${WINDOWS}|${WEEKLY}|EXDATE:20270601T070000Z`, '0301 0308 0315'],
  [
    'DTSTART;TZID=/mozilla.org/20050126_1/Europe/Berlin:20270301T090000|RRULE:FREQ=DAILY;UNTIL=20270303T080000Z',
    '0301 0302 0303',
  ],
  ['DTSTART:20270301T090000.000Z', '0301'],
  ['DTSTART:20270301T003000+0100', '0301'],
  ['DTSTART:20270301T220000-05:00|DTEND:20270302T050000Z', '0301'],
  ['DTSTART;VALUE=DATE:20270301Z', '0301'],
  ['DTSTART:20270301T090000|DTEND:20270302T235960', '0301 0302'],
  ['DTSTART:20270301|RRULE:FREQ=MONTHLY;BYSETPOS=1;COUNT=3', '0301 0401 0501'],
  ['DTSTART:20270301|RRULE:FREQ=WEEKLY;BYDAY=1MO,-1WE;COUNT=3', '0301 0303 0308'],
  ['DTSTART:20270315|RRULE:FREQ=WEEKLY;BYMONTHDAY=15;COUNT=2', '0315 0415'],
  ['DTSTART:20270301|EXRULE:FREQ=DAILY;COUNT=0', '0301'],
  ['DTSTART:20270311|RRULE:FREQ=YEARLY;BYWEEKNO=10;COUNT=2', '0311 20280309'],
])('%s', async (lines, days) => {
  expect(await eachDay(series(lines))).toBe(days);
});

test.each([
  ['RECURRENCE-ID:20270309T040000Z|DTSTART:20270310', '0301 0310 0315'],
  ['RECURRENCE-ID;VALUE=DATE:20270301|DTSTART:20270302', '0302 0308 0315'],
  ['RECURRENCE-ID:20270308T200000|STATUS:CANCELLED', '0301 0315'],
  ['RECURRENCE-ID;RANGE=THISANDFUTURE:20270308T200000|DTSTART:20270309T090000', '0301 0309 0316'],
  ['RECURRENCE-ID;RANGE=THISANDFUTURE:20270308T200000|STATUS:CANCELLED', '0301'],
  ['SEQUENCE:1|DTSTART:20270601', '0601'],
])('a weekly event is changed by %s', async (lines, days) => {
  expect(await eachDay(series(lines), series(`${LOS_ANGELES}|${WEEKLY}`))).toBe(days);
});

test("a zone that is not IANA's follows the file's VTIMEZONE", async () => {
  const part = (name, from, to, day) =>
    `BEGIN:${name}\nDTSTART:16010101T020000\nTZOFFSETFROM:${from}\nTZOFFSETTO:${to}\nRRULE:FREQ=YEARLY;${day}\nEND:${name}`;
  const days = await eachDay(
    'BEGIN:VTIMEZONE\nTZID:Pacific Standard Time',
    part('STANDARD', '-0700', '-0800', 'BYDAY=1SU;BYMONTH=11'),
    part('DAYLIGHT', '-0800', '-0700', 'BYDAY=2SU;BYMONTH=3'),
    'END:VTIMEZONE',
    series(
      'DTSTART;TZID="Pacific Standard Time":20270301T200000|' +
        'RRULE:FREQ=WEEKLY;UNTIL=20270323T030000Z|EXDATE:20270309T040000Z',
    ),
  );
  expect(days).toBe('0301 0315 0322');
});

test.each([
  [`DTSTART:20270302|${WEEKLY};BYDAY=MO`, '0302 0308 0315', 'line 6: DTSTART does not fit'],
  [`${LOS_ANGELES}|EXDATE:20270301T090000`, '0301', 'line 6: this EXDATE has no effect'],
  ['DTSTART:20270302|RRULE:FREQ=DAILY;COUNT=0', '0302', 'line 6: with COUNT=0'],
  ['DTSTART:20270302|DTEND:20270301', '0302', 'line 6: this is before DTSTART'],
])('%s gets a notice', async (lines, days, notice) => {
  expect(await eachDay(series(lines))).toBe(days);
  expect((await calendarOf(ics(series(lines)))).notices).toEqual([expect.stringContaining(notice)]);
});

describe('the limit of 20,000 occurrences', () => {
  const daily = (count) => event('DTSTART:20270101', `RRULE:FREQ=DAILY;COUNT=${count}`);

  test('lets that many through', async () => {
    const [[first, last]] = (await calendarOf(ics(daily(20_000)))).days;
    expect(last - first + 1).toBe(20_000);
  });

  test.each([
    ['in one rule', [daily(20_001)]],
    ['in two rules', [daily(10_000), daily(10_001)]],
    ['in an event that does not recur', [daily(20_000), event('DTSTART:20260101')]],
    ['in an RDATE', [daily(19_999), event('DTSTART:20260101', 'RDATE:20260102')]],
  ])('refuses one more, %s', async (_, events) => {
    await expect(calendarOf(ics(...events))).rejects.toThrow('more than 20000 occurrences');
  });
});

test.each([
  ...[
    'FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30',
    'FREQ=MINUTELY;INTERVAL=2;BYMINUTE=1',
    'FREQ=DAILY;INTERVAL=7;BYDAY=MO',
  ].map((rule) => [ics(series(`DTSTART:20270101T000000|RRULE:${rule}`)), 'line 6: .*never seems']),
  ...['BYMONTH=13', 'BYMONTHDAY=0', 'COUNT=-1', 'INTERVAL=0', 'BYMONHT=1', 'RSCALE=MAYAN'].map(
    (part) => [ics(series(`DTSTART:20270101|RRULE:FREQ=YEARLY;${part}`)), `line 6: .*"${part}"`],
  ),
  [ics(series('DTSTART:20270101|RRULE:FREQ=WEEKLY;BYWEEKNO=10')), 'line 6: RRULE: BYWEEKNO'],
  [ics(series('DTSTART:20270101|RRULE:FREQ=WEEKLY;BYYEARDAY=10')), 'line 6: RRULE: BYYEARDAY'],
  [ics(series('DTSTART:20270101|RRULE:FREQ=YEARLY;BYSETPOS=2')), 'line 6: .*never seems'],
  [ics(series('DTSTART:20270101|RRULE:COUNT=2')), 'line 6: RRULE: .*FREQ'],
  [ics(series('DTSTART:20270101|RDATE:20280101|EXRULE:FREQ=MINUTELY')), 'line 7: .*at most 40000'],
  [ics(series(`${WINDOWS}|RRULE:FREQ=DAILY;UNTIL=20270303T080000Z`)), 'line 6: .*no VTIMEZONE'],
  [ics(series(`${WINDOWS}|${WEEKLY}|EXDATE:20270308T080000Z`)), 'line 7: .*no VTIMEZONE'],
  [ics(series(`${WINDOWS}|DTEND;TZID=Mars:20270301T100000`)), 'line 6: .*no VTIMEZONE'],
  [ics(series('DTSTART:20270230')), 'line 5: DTSTART: .*got "20270230"'],
  [ics(series('DTSTART:20270101|EXDATE:1/2/2027')), 'line 6: EXDATE: .*got "1/2/2027"'],
  [ics(series('DTSTART;TZID=Mars:20270101T000000|DTEND:20270102T000000Z')), 'no VTIMEZONE'],
  [HOLIDAYS.slice(0, HOLIDAYS.indexOf('UID:3')), 'cut short'],
  ['BEGIN:A\n'.repeat(11), 'nest at most 10 deep'],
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
