import { expect, test } from 'vitest';
import { like, read, ticks } from './read.js';

const pillar = (...lines) =>
  `schedule:\n  a:\n    function: state.sls\n${lines.map((line) => `    ${line}\n`).join('')}`;
const inUtc = { timeZone: 'UTC' };

test("a job keeps Salt's defaults, and its booleans", async () => {
  const text = `master: salt\n${pillar('hours: 1', 'minutes: 30', 'args: [web, "no"]', 'kwargs: { test: yes, queue: Off, y: n }', 'enabled: Yes')}`;
  expect(await read(text)).toEqual({
    schedules: {
      a: {
        every: '1h30m',
        job: 'state.sls',
        payload: { args: ['web', 'no'], kwargs: { test: true, queue: false, y: 'n' } },
        concurrencyPolicy: 'Skip',
        backoffLimit: 0,
        catchUpWindowSeconds: 60,
      },
    },
    notices: [],
  });
});

test.each([
  [['when: 5:00pm'], ['01-04T17:00', '01-05T17:00']],
  [['when: 12am'], ['01-05T00:00', '01-06T00:00']],
  [['when: 17:00'], ['01-04T17:00', '01-05T17:00']],
  [['when: [Tuesday 12:30 P.M., "sun, 5am"]'], ['01-05T12:30', '01-10T05:00']],
  [['when: March 3rd 9:00'], ['03-03T09:00', '03-03T09:00']],
  [['when: ["2027-02-01 5:00pm", 3/2/2027 8:00]'], ['02-01T17:00', '03-02T08:00']],
  [['once: 2027-02-01T10:00:00'], ['02-01T10:00']],
  [['once: 01/02/2027 10:00', 'once_fmt: "%d/%m/%Y %H:%M"'], ['02-01T10:00']],
  [['cron: "5 4 * * * 30"'], ['01-04T04:05', '01-05T04:05']],
  [
    ['hours: 8', 'range: { start: 8:00am, end: 4:00pm }'],
    ['01-04T08:00', '01-04T16:00'],
  ],
  [
    ['hours: 4', 'range: { start: 4:00am, end: 4:00pm, invert: True }'],
    ['01-04T04:00', '01-04T16:00'],
  ],
  [
    ['hours: 4', 'skip_during_range: { start: 4:00am, end: 4:00pm }'],
    ['01-04T20:00', '01-05T00:00'],
  ],
  [
    ['hours: 4', 'skip_during_range: { start: 2027-01-04 4am, end: 2027-01-05 8am }'],
    ['01-05T12:00', '01-05T16:00'],
  ],
  [['hours: 4', 'after: 2027-01-04 8:00', 'until: 2027-01-04 16:00'], ['01-04T12:00']],
  [
    ['hours: 4', 'after: 8am', 'until: 4pm'],
    ['01-04T12:00', '01-05T12:00'],
  ],
  [
    ['hours: 4', 'skip_explicit: [{ time: "2027-01-04T08:00:00" }]'],
    ['01-04T04:00', '01-04T12:00'],
  ],
  [['hours: 4', 'enabled: off'], []],
])('%j', async (lines, want) => {
  expect(ticks((await read(pillar(...lines), inUtc)).schedules.a, 2)).toEqual(want);
});

test("the pillar's own settings apply to its jobs, and a job's win", async () => {
  const { schedules } = await read(`whens: { tea: 4pm }
schedule:
  splay: 30
  enabled: False
  a: { fun: x, when: tea }
  b: { func: x, days: 1, splay: { start: 10, end: 15 }, name: c }`);
  expect(schedules).toMatchObject({
    a: { cron: '0 16 * * *', jitterSeconds: { min: 1, max: 30 }, suspend: true },
    c: { jitterSeconds: { min: 10, max: 15 }, suspend: true },
  });
});

test.each([
  ['run_on_start: true', { runOnStart: true }, /^f:5: schedule.a.run_on_start: this runs once/],
  ['maxrunning: 3', { concurrencyPolicy: 'Allow' }, /^f:5: .*may overlap/],
  ['cron: "* * * * *"', { every: '1m' }, /^f:5: .*the interval wins/],
  ['returner: smtp', {}, /^f:5: schedule.a.returner: this is not honoured$/],
  ['args: web', { payload: { args: ['web'] } }, /one argument/],
  ['args: ["{{ id }}"]', { payload: { args: ['{{ id }}'] } }, /kept as text/],
  [
    'skip_during_range: { start: 10pm, end: 6am }',
    { except: ['22:00-06:00:01'] },
    /passing midnight/,
  ],
])('%s gets a notice', async (line, fields, notice) => {
  expect(await read(pillar('minutes: 1', line), inUtc)).toMatchObject({
    schedules: { a: fields },
    notices: like(notice),
  });
});

test.each([
  [pillar('when: 5pm', 'cron: "* * * * *"'), /^f:5: .*never runs a job that has this and "when"/],
  [pillar('when: teatime'), /^f:4: schedule.a.when: expected a time/],
  [pillar('when: 5pm EST'), /without a zone/],
  [pillar('when: 25:00'), /expected a time/],
  [pillar('when: [5pm, 2027-02-01 5pm]'), /mixes dates/],
  [pillar('seconds: 0'), /^f:4: schedule.a.seconds: .*at least 1s/],
  [pillar(), /^f:2: schedule.a: nothing says when/],
  [pillar('days: 1', 'Splay: 5'), /write "splay"/],
  [pillar('days: {{ n }}'), /^f:4: .*unrendered/],
  [`{% set n = 1 %}\n${pillar('days: 1')}`, /^f:1: .*unrendered/],
  ['schedule:\n', /this is empty/],
  ['job:\n  schedule.present:\n    - days: 1\n', /for states/],
])('refusal %#', async (text, want) => {
  expect((await read(text)).problems).toEqual(like(want));
});
