import { expect, test } from 'vitest';
import { loadZone, parseEnd, parseInstant, parseSet, toIso } from '#core';

const berlin = loadZone('Europe/Berlin');

test.each([
  ['1 February 2027', '02-01T00:00+01:00'],
  ['February 1, 2027', '02-01T00:00+01:00'],
  ['feb. 1st 2027', '02-01T00:00+01:00'],
  ['01-FEB-2027', '02-01T00:00+01:00'],
  ['1Feb2027', '02-01T00:00+01:00'],
  ['Monday, the 1st of February 2027', '02-01T00:00+01:00'],
  ['2027 Sept 1', '09-01T00:00+02:00'],
  ['1 August 2027 9:00', '08-01T09:00+02:00'],
  ['2027.02.01', '02-01T00:00+01:00'],
  ['2027年2月1日 9:30', '02-01T09:30+01:00'],
  ['20270201', '02-01T00:00+01:00'],
  ['20270201T093000Z', '02-01T09:30Z'],
  ['20270201T0930-0500', '02-01T09:30-05:00'],
  ['13/02/2027', '02-13T00:00+01:00'],
  ['02/13/2027 5:30 PM', '02-13T17:30+01:00'],
  ['24.12.2027 18:00', '12-24T18:00+01:00'],
  ['02/02/2027', '02-02T00:00+01:00'],
  ['2027-02-01 12am', '02-01T00:00+01:00'],
  ['Feb 1, 2027 at 12:15\u202Fp.m.', '02-01T12:15+01:00'],
  ['1\u00A0Feb 2027, 9am UTC', '02-01T09:00Z'],
  ['1 Feb 2027 09:00 UTC+2', '02-01T09:00+02:00'],
  ['Mon, 01 Feb 2027 09:00:00 GMT', '02-01T09:00Z'],
  ['Mon Feb 01 2027 09:00:00 GMT-0500 (Eastern Standard Time)', '02-01T09:00-05:00'],
  ['Mon Feb  1 09:00:00 UTC 2027', '02-01T09:00Z'],
  ['Mon  1 Feb 09:00:00 PM +04 2027', '02-01T21:00+04:00'],
  ['Mon Feb 1 09:00:00 2027', '02-01T09:00+01:00'],
  ['Mon Feb 1 09:00:00 2027 -0500', '02-01T09:00-05:00'],
  ['9am 1 February 2027', '02-01T09:00+01:00'],
  ['17:30 UTC on Monday, Feb 1, 2027', '02-01T17:30Z'],
  ['09:00 2027-02-01', '02-01T09:00+01:00'],
  ['1 Feb 2027 noon', '02-01T12:00+01:00'],
  ['12 noon, 1 Feb 2027', '02-01T12:00+01:00'],
  ['2027-02-12 noon', '02-12T12:00+01:00'],
  ['2027-02-01T09', '02-01T09:00+01:00'],
  ['20270201T09Z', '02-01T09:00Z'],
  ['2027-W05-1', '02-01T00:00+01:00'],
  ['2027W051T0930', '02-01T09:30+01:00'],
  ['2027-032', '02-01T00:00+01:00'],
])('%j can mean only one instant', (text, want) => {
  expect(parseInstant(text, berlin).at).toBe(Date.parse(`2027-${want}`));
});

test.each([
  ['01/02/2027', /ambiguous.*2027-02-01 or 2027-01-02$/],
  ['1.2.2027 9:00', /ambiguous/],
  ['1 Feb 27', /year first or the month by name/],
  ['1 February', /year first or the month by name/],
  ['2027-13-01', /not a date and time that exists/],
  ['30 February 2027', /not a date and time that exists/],
  ['1 Feb 2027 13pm', /year first or the month by name/],
  ['Tuesday 1 February 2027', /wrong weekday; that date is a Monday/],
  ['1 Feb 2027 9:00 IST', /the zone in .* is not read/],
  ['1798761600', /year first or the month by name/],
  ['Mon Feb  1 09:00:00 CST 2027', /the zone in .* is not read/],
  ['9am 01/02/2027', /ambiguous/],
  ['1 Feb 2027 midnight', /year first or the month by name/],
  ['2027-W05', /year first or the month by name/],
  ['2027-W53-1', /year first or the month by name/],
])('%j is refused', (text, cause) => {
  expect(() => parseInstant(text, berlin)).toThrow(cause);
});

test.each([
  ['1 Feb 2027', '2027-02-01T22:59:59.999Z'],
  ['1 Feb 2027 5pm', '2027-02-01T16:00:00.000Z'],
  ['20270201T170000', '2027-02-01T16:00:00.000Z'],
])('as an end, %j takes in a whole day only if it has no time', (text, want) => {
  expect(toIso(parseEnd(text, berlin))).toBe(want);
});

function stored(fields, dates) {
  const problems = [];
  const set = parseSet(
    { schedules: { a: { job: 'x', ...fields } }, calendars: { c: { dates } } },
    problems,
  );
  return { ...set, problems };
}

test('every field of a definition is stored as if it had been written year first', () => {
  const typed = {
    at: ['2 Feb 2027 9am'],
    startAt: '1 February 2027',
    endAt: 'March 31, 2027',
    only: ['9am - 5:30pm', 'Feb 1 2027..20270228'],
    except: ['13 Feb 2027 1pm..14 Feb 2027 8am'],
  };
  const standard = {
    at: ['2027-02-02T09:00'],
    startAt: '2027-02-01',
    endAt: '2027-03-31',
    only: ['09:00-17:30', '2027-02-01..2027-02-28'],
    except: ['2027-02-13T13:00..2027-02-14T08:00'],
  };
  const set = stored(typed, ['24 Dec 2027..31/12/2027']);
  expect(set.schedules.get('a')).toEqual({ job: 'x', ...standard });
  expect(set).toEqual(stored(standard, ['2027-12-24..2027-12-31']));
});

test.each(['at', 'startAt', 'endAt', 'only', 'except'])('an ambiguous %s is refused', (field) => {
  const { problems } = stored({ at: '2027-01-01', [field]: '03/04/2027' }, ['03/04/2027']);
  expect(problems.map(({ path, message }) => [path[2], /ambiguous/.test(message)])).toEqual([
    [field, true],
    ['dates', true],
  ]);
});
