import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { jsonSchema } from '#formats';
import { like, read } from './read.js';

const native = (name, more = '') => `schedules: { ${name}: { every: 1h, job: x${more} } }\n`;

test('a folder is read whole, in any mix of formats, and what is left out is named', async () => {
  const files = {
    'd/a.yaml': native('a'),
    'd/sub/b.sls': 'kind: web\nschedule: { b: { function: x, days: 1 } }',
    'd/sub/tab': '@hourly /c',
    'd/values.yaml': 'replicas: 2',
    'd/Makefile': 'all:\n\techo: :',
    'd/Chart.yaml': 'apiVersion: v2\nname: x',
    'd/sub/init.sls': '',
    'd/sub/users.sls': '{% set a = 1 %}',
    'd/README.md': '# x',
    'd/..data/a.yaml': native('a'),
    'd/a.yaml~': native('a'),
  };
  const { schedules, notices } = await read(files, { paths: ['d', 'd/a.yaml'] });
  expect(Object.keys(schedules)).toEqual(['a', 'b', expect.stringMatching(/^c\./)]);
  expect(notices).toEqual(like(...Array(6).fill(/left out$/)));
});

test.each([
  [{ 'd/a.yaml': native('a'), 'd/b.yaml': '' }, /^d\/b.yaml: the file is empty/],
  [{ 'd/a.yaml': native('a'), 'd/b.yaml': 'schedu' }, /^d\/b.yaml/],
  [{ 'd/a.yaml': 'shedules: {}' }, /did you mean "schedules"/],
  [{ 'd/a.yaml': 'jobz: {}' }, /did you mean "jobs"/],
  [{ 'd/a.yaml': '&a\nkind: List\nitems: [*a]' }, /nest at most/],
  [{ 'd/notes.md': 'x' }, /^d: this folder holds no schedule files/],
])('a folder is refused %#', async (files, want) => {
  expect((await read(files, { paths: ['d'] })).problems).toContainEqual(
    expect.stringMatching(want),
  );
});

test('--tz reaches only what names no zone', async () => {
  const text = `schedules:
  a: { cron: 0 9 * * *, job: x }
  b: { cron: 0 9 * * *, job: x, timeZone: UTC }
  c: { cron: TZ=Japan 0 9 * * *, job: x }`;
  const { schedules } = await read(text, { timeZone: 'Europe/Rome' });
  expect(Object.values(schedules).map(({ timeZone }) => timeZone)).toEqual([
    'Europe/Rome',
    'UTC',
    undefined,
  ]);
});

test('--start-at holds everything that could fire, unless it starts later', async () => {
  const startAt = '2027-02-01T00:00:00Z';
  const text = `${native('a', ', runOnStart: true')}jobs: { j: { job: x } }
windows: { w: { start: 0 8 * * *, end: 0 9 * * *, onOpen: { job: x } } }
---\n${native('later', ', startAt: 2028-01-01')}---\n${native('over', ', endAt: 2027-01-31')}`;
  expect(await read(text, { startAt: Date.parse(startAt) })).toMatchObject({
    schedules: { a: { startAt }, later: { startAt: '2028-01-01' }, over: { suspend: true } },
    jobs: { j: { startAt } },
    windows: { w: { onOpen: { startAt } } },
  });
});

test('convert keeps text that could steer a terminal, as escapes', async () => {
  const stdin = 'a\u001b[2J\u009b\u202e\n\tb\n';
  const { jobs } = await read(
    JSON.stringify({ $schema: 'x', jobs: { a: { command: 'cat', stdin } } }),
  );
  expect(jobs.a.stdin).toBe(stdin);
});

test('the published schema is current, takes the examples and refuses mistakes', () => {
  const published = JSON.parse(readFileSync('schedule.schema.json', 'utf8'));
  expect(published, 'run: npx cronledger schema > schedule.schema.json').toEqual(jsonSchema());
  for (const { properties } of Object.values(published.definitions))
    expect(Object.keys(properties).filter((name) => !properties[name].description)).toEqual([]);

  const fits = new Ajv({ strict: false }).compile(published);
  expect(
    fits(parse(readFileSync('examples/schedules.yaml', 'utf8'))),
    JSON.stringify(fits.errors),
  ).toBe(true);
  const one = (fields) => fits({ schedules: { a: { every: '1h', job: 'x', ...fields } } });
  expect(
    one({
      only: '09:00-17:00',
      env: { A: 1 },
      failurePolicy: [{ action: 'Ignore', onExitCodes: [3] }],
    }),
  ).toBe(true);
  const mistakes = [{ timezone: 'UTC' }, { backoffLimit: -1 }, { catchUp: 'none' }, { at: 5 }];
  expect(mistakes.map(one)).toEqual([false, false, false, false]);
});
