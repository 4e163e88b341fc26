import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeProblem } from '#core';
import { readScheduleFiles } from '#formats';
import { scratchFolder } from '../../../test/support/scratch.js';

async function read(...texts) {
  const folder = scratchFolder();
  const paths = texts.map((text, index) => {
    const path = join(folder, `${'ab'[index]}.yaml`);
    writeFileSync(path, text);
    return path;
  });
  const shorten = (problem) => describeProblem(problem).replaceAll(`${folder}/`, '');
  try {
    const { files, notices } = await readScheduleFiles(paths, Date.parse('2027-01-01'));
    return { schedules: Object.fromEntries(files[0].schedules), notices: notices.map(shorten) };
  } catch (error) {
    return { problems: error.problems.map(shorten) };
  }
}

const one = (...fields) => `schedules:\n  report:\n${fields.map((f) => `    ${f}\n`).join('')}`;

describe('the same schedule, saved another way', () => {
  const clean = one('cron: "0 9 * * *"', 'concurrencyPolicy: Allow', 'job: mail');
  const want = { report: { cron: '0 9 * * *', concurrencyPolicy: 'Allow', job: 'mail' } };

  test.each([
    ['as it is', clean],
    ['with CRLF', clean.replaceAll('\n', '\r\n')],
    ['with CR', clean.replaceAll('\n', '\r')],
    ['with a byte order mark', `\uFEFF${clean}`],
    ['with empty lines and trailing blanks', `\n${clean.replaceAll('\n', '  \n\n')}`],
    ['with empty documents around it', `---\n# none\n---\n${clean}---\n`],
    ['with a value in lower case', clean.replace('Allow', 'allow')],
    ['without quotes', clean.replaceAll('"', '')],
    ['as JSON with tabs', JSON.stringify({ schedules: want }, null, '\t')],
  ])('%s', async (_, text) => {
    expect(await read(text)).toEqual({ schedules: want, notices: [] });
  });
});

test('names, arguments and variables keep their spelling; payloads keep their types', async () => {
  const { schedules } = await read(`schedules:
  007: { every: 1h, command: [sleep, 1.50], env: { V: 1.10, ON: true }, labels: { tenant: 042 } }
  __proto__: { every: 1h, job: x, payload: { n: 1.10, on: true, none: null } }`);
  expect(Object.entries(schedules)).toMatchObject([
    [
      '007',
      { command: ['sleep', '1.50'], env: { V: '1.10', ON: 'true' }, labels: { tenant: '042' } },
    ],
    ['__proto__', { payload: { n: 1.1, on: true, none: null } }],
  ]);
});

test('a number in quotes is that number', async () => {
  const { schedules } = await read(one('job: x', 'every: 1h', 'activeDeadlineSeconds: "2.5"'));
  expect(schedules.report.activeDeadlineSeconds).toBe(2.5);
});

test('anchors and merge keys share fields between schedules', async () => {
  const { schedules } = await read(`schedules:
  a: &base { every: 1h, job: x }
  b: { <<: *base, every: 2h }`);
  expect(schedules.b).toEqual({ every: '2h', job: 'x' });
});

test.each([
  [one('job: x', 'cron: "61 * * * *"'), /^a.yaml:4: schedules.report.cron: "61" .* minute field/],
  [one('job: x', 'cron:', '  - "@daily"', '  - "* *"'), /^a.yaml:6: schedules.report.cron\[1\]: /],
  [one('job: x', 'cron:'), /^a.yaml:4: schedules.report.cron: expected a cron .* got nothing/],
  [one('job: x', 'cron: */5 * * * *'), /^a.yaml:4: cron: .* in quotes: "\*\/5 \* \* \* \*"$/],
  [one('job: x', 'cron: * * * * * # always'), /^a.yaml:4: cron: .* quotes: "\* \* \* \* \*"$/],
  [one('job: x', 'cron: @daily'), /^a.yaml:4: cron: .* in quotes: "@daily"$/],
  [one('job: x', 'cron:', '  - @every 5m'), /^a.yaml:5: cron: .* in quotes: "@every 5m"$/],
  ['schedules:\n  a: { cron: @daily, job: x }', /^a.yaml:2: cron: .* in quotes: "@daily"$/],
  [one('job: x', 'every: 1h', 'timeZone: Europe/Londn'), /:5: .*timeZone: .*"Europe\/London"\?$/],
  [one('job: x', 'every: 1h', 'timezone: UTC'), /:5: .*unknown key "timezone"; .*"timeZone"\?$/],
  [one('job: x', 'every: 1h', 'backoff: { second: 1 }'), /backoff.second: .*"seconds"\?$/],
  [one('job: x', 'every: 1h', 'backoffLimit: -1'), /:5: .*expected a whole number .* got -1$/],
  [one('job: x', 'every: 1h', 'suspend: yes'), /:5: .*expected true or false, got "yes"$/],
  [one('job: x', 'every: 1h', 'catchUp: none'), /:5: .*expected latest or all, got "none"$/],
  [one('job: x', 'every: 1h', 'queue: a:b'), /:5: .*without ":"/],
  [one('job: x', 'every: 1h', 'cron: "@daily"'), /:4: .*"cron" and "every" are both set/],
  [one('job: x', 'every: 1h', 'command: ls'), /:5: .*"job" and "command" are both set/],
  [one('job: x', 'every: 1h', 'env: { A: b }'), /:5: .*env: this goes with "command"/],
  [one('command: ls', 'every: 1h', 'payload: 1'), /:5: .*payload: this goes with "job"/],
  [one('command: []', 'every: 1h'), /:3: .*command: .* got an empty list$/],
  [one('every: 1h'), /^a.yaml:2: schedules.report: nothing to run/],
  [one('job: x'), /^a.yaml:2: schedules.report: nothing says when/],
  [one('job: x', 'every: 1h', 'payload: .inf'), /:5: .*cannot hold Infinity/],
  [one('job: x', 'every: 1h', 'payload: 12345678901234567890'), /:5: .*put it in quotes/],
  [one('job: x', 'every: 1h', 'payload: &p [*p]'), /:5: this alias is inside its own anchor/],
  [one('job: *missing', 'every: 1h'), /:3: .*no anchor is named "missing"/],
  [
    one('job: x', 'every: 1h') + '  report: {}',
    /^a.yaml:5: .*duplicate name, first used on line 2/,
  ],
  ['schedules:\n  "a\\e[2J": { job: x, every: 1h }', /:2: schedules\["a\\u001b\[2J"\]: .*control/],
  [`schedules:\n  ${'n'.repeat(201)}: { job: x, every: 1h }`, /1 to 200 characters/],
  ['schedules:\n  - name: a', /^a.yaml:1: schedules: expected a map .* got a list$/],
  ['schedules: {}\nshedules: {}', /^a.yaml:2: shedules: .*did you mean "schedules"\?$/],
  [one('job: x', 'every: 1h').replace('    every', '\tevery'), /^a.yaml:4: .*replace the tab$/],
  [one('job:\u00A0x', 'every: 1h'), /^a.yaml:3: .*no-break space/],
  [one('job: x', 'every: 1h', 'queue: null'), /:5: .*queue: expected text, got nothing$/],
  [one('job: x', 'cron: ["@daily", 5]'), /:4: .*cron\[1\]: expected text, got 5$/],
  [
    one('command: x', 'every: 1h', 'env: { A: { fromEnv: B, form: C } }'),
    /env.A.form: unknown key/,
  ],
  [one('every: 1h', 'http: { url: example.com }'), /:4: .*http.url: .*begins with http/],
  [
    one('every: 1h', 'http: { url: "http://a:hunter2@b" }'),
    /http.url: credentials in a URL [^2]*$/,
  ],
  [
    one('every: 1h', 'http: { url: "http://b", headers: { X: "a\\nb" } }'),
    /headers.X: expected one line/,
  ],
  [one('every: 1h', 'http: { url: "http://b", method: get }', 'payload: 1'), /:5: .*has no body/],
  [
    one('job: x', 'every: 1h', 'resources: { limits: { memory: 128m } }'),
    /limits.memory: .* got "128m"$/,
  ],
  [
    one('job: x', 'every: 1h', 'resources: { requests: { cpu: 2 }, limits: { cpu: 500m } }'),
    /requests.cpu: the request is above/,
  ],
  [
    one('job: x', 'every: 1h', 'failurePolicy: [{ action: Ignore, onExitCodes: [0] }]'),
    /exit code 0 is a success/,
  ],
  [one('job: x', 'every: 1h', 'completions: 0'), /completions: expected a whole number from 1/],
  ['jobs:\n  a: { job: x, every: 1h }', /^a.yaml:2: jobs.a.every: unknown key/],
  [
    `${one('job: x', 'every: 1h')}jobs:\n  report: { job: x }`,
    /^a.yaml:6: jobs.report: a schedule has the name/,
  ],
  ['{}', /^a.yaml: this is not a schedule file/],
  ['# nothing yet\n', /^a.yaml: the file is empty/],
  [Buffer.from('\uFEFFschedules: {}', 'utf16le'), /^a.yaml: this is not UTF-8/],
])('refusal %#: %j', async (text, want) => {
  expect((await read(text)).problems).toEqual([expect.stringMatching(want)]);
});

test('a name used in two files is refused, with both places', async () => {
  const text = one('job: x', 'every: 1h');
  expect((await read(text, `\n${text}`)).problems).toEqual([
    'b.yaml:3: schedules.report: duplicate name, first used at a.yaml:2; rename or remove one',
  ]);
});

test('every bad schedule is reported in one go', async () => {
  const { problems } = await read('schedules:\n  a: { job: x }\n  b: { every: 1h }', 'nope');
  expect(problems.map((problem) => problem.split(': ')[0])).toEqual([
    'a.yaml:2',
    'a.yaml:3',
    'b.yaml:1',
  ]);
});

test('huge, deep and runaway files are refused', async () => {
  const levels = Array.from({ length: 12 }, (_, n) => `&a${n + 1} [${`*a${n},`.repeat(9)}]`);
  const payload = (value) => one('job: x', 'every: 1h', `payload: ${value}`);
  expect((await read(payload(`[&a0 x, ${levels}]`))).problems[0]).toMatch(/alias/);
  expect((await read(payload('['.repeat(200) + ']'.repeat(200)))).problems[0]).toMatch(/100 deep/);
  expect((await read(payload('x'.repeat(2 ** 20)))).problems[0]).toMatch(/at most 1 MiB/);
  expect((await read('#'.repeat(20e6 + 1))).problems[0]).toMatch(/at most 20 MB/);
});

test('rules that cannot fire are valid, with a notice', async () => {
  const { notices } = await read(`schedules:
  never: { cron: "0 0 31 2 *", job: x }
  past: { at: 2020-01-01, job: x }`);
  expect(notices).toEqual([
    'a.yaml:2: schedules.never.cron: "0 0 31 2 *" never matches, so it yields no ticks',
    'a.yaml:3: schedules.past.at: this is in the past, so it yields no more ticks',
  ]);
});
