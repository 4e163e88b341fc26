import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY, loadZone, MINUTE, parseWindow, Rule, Spans, ticksAfter, windowState } from '#core';

const stateAt = (window, at, count = 1) =>
  windowState([parseWindow('w', window).window], Date.parse(at), count);
const spans = (window, at, count) =>
  stateAt(window, at, count).next.map(
    ({ start, end }) => `${start.slice(0, 16)} ${end.slice(0, 16)}`,
  );

describe.each(['0 8 28-31 * *', '0 8 L * *'])('incident 2: %s to the 1st at 20:00', (start) => {
  const window = { start, end: '0 20 1 * *', desiredReplicas: 10 };

  test.each(
    ['28', '29', '30'].flatMap((day) =>
      ['07:59:59.999', '08:00:00.000', '08:00:00.001'].map((time) => `2022-10-${day}T${time}Z`),
    ),
  )('is shut at %s', (at) =>
    expect(stateAt(window, at)).toMatchObject({ active: false, desiredReplicas: 0 }),
  );

  test.each([
    ['2022-10-31T07:59:59.999Z', 0],
    ['2022-10-31T08:00:00.000Z', 10],
    ['2022-11-01T19:59:59.999Z', 10],
    ['2022-11-01T20:00:00.000Z', 0],
  ])('at %s wants %i replicas', (at, replicas) => {
    expect(stateAt(window, at).desiredReplicas).toBe(replicas);
  });

  test("opens on the last of February, leap year or not, and over a year's end", () => {
    expect(spans(window, '2027-02-02T00:00Z', 1)).toEqual(['2027-02-28T08:00 2027-03-01T20:00']);
    expect(spans(window, '2028-01-01T00:00Z', 3)).toEqual([
      '2027-12-31T08:00 2028-01-01T20:00',
      '2028-01-31T08:00 2028-02-01T20:00',
      '2028-02-29T08:00 2028-03-01T20:00',
    ]);
  });
});

test('a weekday start with a daily end is shut all weekend', () => {
  expect(spans({ start: '30 6 * * 1-5', end: '10 22 * * *' }, '2027-01-01T12:00Z', 2)).toEqual([
    '2027-01-01T06:30 2027-01-01T22:10',
    '2027-01-04T06:30 2027-01-04T22:10',
  ]);
});

test('a night window crosses midnight, and is an hour short when the clocks go forward', () => {
  expect(
    spans(
      { start: '0 22 * * *', end: '0 6 * * *', timeZone: 'Europe/London' },
      '2027-03-28T00:30Z',
      2,
    ),
  ).toEqual(['2027-03-27T22:00 2027-03-28T05:00', '2027-03-28T21:00 2027-03-29T05:00']);
});

test.each([
  ['0 8 * * 1-5', '0 0 8 ? * MON-FRI'],
  ['@daily', '0 0 1-31 * *'],
])('%s to %s is refused, as they are equal', (start, end) => {
  expect(() => parseWindow('w', { start, end })).toThrow('end: this means the same as "start"');
});

test('a span that the spring gap swallows is empty, not a day long', () => {
  const window = { start: '0 2 * * 0', end: '0 3 * * *', timeZone: 'America/New_York' };
  expect(spans(window, '2027-03-13T12:00Z', 1)).toEqual(['2027-03-21T06:00 2027-03-21T07:00']);
});

test('a group wants the largest count among its open windows', () => {
  const group = [
    { start: '0 8 * * *', end: '0 18 * * *', desiredReplicas: 3 },
    { start: '0 12 * * *', end: '0 14 * * *', desiredReplicas: 7 },
  ];
  const wanted = ['07', '09', '13', '15'].map(
    (hour) => windowState(group, Date.parse(`2027-01-01T${hour}:00Z`), 0).desiredReplicas,
  );
  expect(wanted).toEqual([0, 3, 7, 3]);
});

test('windows agree with a minute-by-minute walk', () => {
  const expression = fc
    .tuple(
      fc.constantFrom('0', '30', '15,45', '*/20'),
      fc.constantFrom('*', '1', '2', '1-3', '*/5', '22'),
      fc.constantFrom('*', '*', '0', '6', '1-5'),
    )
    .map(([minute, hour, weekday]) => `${minute} ${hour} * * ${weekday}`);
  const place = fc.constantFrom(
    ['Europe/London', '2027-03-28'],
    ['America/New_York', '2027-11-07'],
    ['UTC', '2028-01-01'],
  );

  const agree = fc.property(expression, expression, place, (start, end, [timeZone, date]) => {
    fc.pre(start !== end);
    const middle = Date.parse(date);
    const [starts, ends] = [start, end].map(
      (cron) =>
        new Set(
          ticksAfter(
            new Rule({ cron, timeZone }, { name: '', since: 0 }),
            middle - 10 * DAY,
            Infinity,
            middle + 10 * DAY,
          ),
        ),
    );
    // At each minute an end closes the span since the last start, and then a start begins one.
    const open = new Set();
    for (let at = middle - 10 * DAY, since; at <= middle + 10 * DAY; at += MINUTE) {
      if (ends.has(at))
        for (; since !== undefined; since = since + MINUTE < at ? since + MINUTE : undefined)
          open.add(since);
      // Where a gap put both on one instant, the order of their wall times decides.
      const wall = (cron) =>
        new Rule({ cron, timeZone }, { name: '', since: 0 }).next(at - 1).local?.wall ??
        at + loadZone(timeZone).offsetAt(at);
      if (starts.has(at) && !(ends.has(at) && wall(start) < wall(end))) since = at;
    }
    const window = new Spans({ start, end, timeZone });
    const wrong = [];
    // Backwards, so that no answer comes from the one remembered before it.
    for (let at = middle + DAY; at >= middle - DAY; at -= 25 * MINUTE) {
      if (window.from(at).start <= at !== open.has(at)) wrong.push(new Date(at));
    }
    expect(wrong).toEqual([]);
  });
  fc.assert(agree, { seed: 20_221_030, numRuns: 80 });
});
