import { describe, expect, test } from 'vitest';
import { like, read } from './read.js';

const latin1 = (text) => ({ f: Buffer.from(text, 'latin1') });

const NATIVE = 'schedules:\n  a:\n    every: 1h\n    job: x\n';
const SALT = 'schedule:\n  a:\n    function: x\n    hours: 1\n';
const JOB = `kind: Job
metadata: { name: a, annotations: { note: e } }
spec:
  template:
    spec:
      containers:
        - command: [x]
          env:
            - { name: A, value: b }
`;

describe('a byte that is not UTF-8', () => {
  test.each([
    ['a crontab', '# é\n0 * * * * /x\nUNUSED=é\n'],
    ['a schedule file', `${NATIVE}    queue: q # é\n`],
    ['a pillar', `${SALT}motd: é\n`],
    ['a manifest', JOB.replace('note: e', 'note: é')],
  ])('changes nothing where %s does not use it', async (_, text) => {
    expect(await read(latin1(text))).toEqual(await read(text));
    expect((await read(text)).problems).toBeUndefined();
  });

  test.each([
    ['a crontab', '* * * * * echo "$(date)" # café\n'],
    ['a crontab with a shell', 'SHELL=/bin/bash\n* * * * * echo a;# café\n'],
    ['a script', NATIVE.replace('job: x', 'command: |\n      # café\n      echo a')],
    ['a container', JOB.replace('[x]', "[sh, -ec, 'x # café']")],
  ])("does no harm in a shell's comment in %s", async (_, text) => {
    expect((await read(latin1(text))).problems).toBeUndefined();
  });

  test('does no harm in an address to which no mail is sent', async () => {
    const { schedules, notices } = await read(latin1('MAILTO=josé@x\n* * * * * /x\n'));
    expect(schedules).toEqual((await read('* * * * * /x\n')).schedules);
    expect(notices).toContainEqual(expect.stringMatching(/^f:1: MAILTO: no mail/));
  });

  test.each([
    ['an address that a command uses', 'MAILTO=josé@x\n* * * * * /mail $MAILTO\n', 1],
    ...['"a # é"', "'a # é'", 'a#é', 'a\\ #é', '${a:- #é}', '"$(echo " #é")"', 'é # a'].map(
      (words) => [`echo ${words}`, `* * * * * echo ${words}\n`, 1],
    ),
    ['arguments without a shell', NATIVE.replace('job: x', "command: [echo, 'a # é']"), 4],
    ['a payload', `${NATIVE}    payload: { command: 'a # é' }\n`, 5],
    ['a command', '# café\n0 * * * * /x\n0 * * * * /café\n', 3],
    ['a variable', 'PASSWORD=café\n# café\n0 * * * * /x\n0 * * * * /y\n', 1],
    ['the blank between fields', '0 * * * * /x\n0\u00A0* * * * /y\n', 2],
    ['a name', NATIVE.replace('a:', 'café:'), 2],
    ['a text of several lines', `${NATIVE}    payload: |\n      a\n      café\n`, 7],
    ["a Salt job's argument", `${SALT}    args:\n      - a\n      - café\n`, 7],
    ["a container's variable", `${JOB}            - { name: B, value: café }\n`, 10],
  ])('is refused in %s, by its line and without its value', async (_, text, line) => {
    const { problems } = await read(latin1(text));
    expect(problems).toEqual(like(new RegExp(`^f:${line}: .*not UTF-8; save the file as UTF-8$`)));
  });
});

test('a replacement character in a file that is UTF-8 is just text', async () => {
  expect((await read(`${NATIVE}    payload: \uFFFD\n`)).schedules.a.payload).toBe('\uFFFD');
});

describe('a comment in JSON is named', () => {
  const json = (payload) =>
    `{\n  "schedules": {\n    "a": { "every": "1h", "job": "x", "payload": ${payload} }\n  }\n}\n`;

  test.each([
    [`// nightly\n${json(1)}`, 1],
    [`/* nightly */ ${json(1)}`, 1],
    [json(1).replace('{', '{ // nightly'), 1],
    [json(1).replace('    "a"', '    // see: "b"\n    "a"'), 3],
    [json('/* new */ "b"'), 3],
    [json('[1 // one\n]'), 3],
    [`${json(1)}// end`, 6],
    [json('[1, // one\n2,]'), 3],
    [json('{ a: 1, // one\n"b": 2 }'), 3],
    [`jobs: {}\n---\n${json('/* new */ 1')}`, 5],
  ])('%j', async (text, line) => {
    expect((await read({ 'a.json': text })).problems).toEqual(
      like(new RegExp(`^a.json:${line}: JSON has no comments`)),
    );
  });

  test.each([
    [json("'rm -f /tmp/x/*.log'"), 'rm -f /tmp/x/*.log'],
    [json('ls /* //x'), 'ls /* //x'],
    [json('//cdn/x'), '//cdn/x'],
    [`${json(1)}# cleans /var/log/*\n`, 1],
    [`${json(1)}---\njobs:\n  b:\n    job: x\n    payload: /var/log/*.log\n`, 1],
  ])('but not in the YAML %j', async (text, payload) => {
    expect((await read(text)).schedules.a.payload).toBe(payload);
  });

  test('but not inside a string', async () => {
    const payload = 'say "hi" // to /* all \\';
    expect((await read(json(JSON.stringify(payload)))).schedules.a.payload).toBe(payload);
  });
});

test.each([
  [NATIVE.replaceAll('  ', '\t'), /^f:2: .*replace the tab$/],
  [NATIVE.replace('    job', '  \tjob'), /^f:4: .*replace the tab$/],
  [`\`\`\`yaml\n${NATIVE}\`\`\`\n`, /^f:1: this is a code fence/],
  [SALT.replaceAll('  ', '\t'), /^f:2: .*replace the tab$/],
  [JOB.replace('  template', '\ttemplate'), /^f:4: .*replace the tab$/],
  [NATIVE.replace('    job', '    // note\n    job'), /^f:4: a comment in YAML begins with #$/],
])('the cause of a fault in %j is named first', async (text, cause) => {
  expect((await read(text)).problems[0]).toMatch(cause);
});

test.each(['1 February 2027', '20270201', 'Feb 1, 2027'])('startAt: %s is read', async (date) => {
  expect((await read(`${NATIVE}    startAt: ${date}\n`)).schedules.a.startAt).toBe(date);
});

test.each(['13-Feb-2027 5pm', '13/02/2027 17:00', '2.13.2027 17:00', '20270213 17:00'])(
  "Salt's when: %s is read",
  async (when) => {
    const { schedules } = await read(SALT.replace('hours: 1', `when: ${when}`));
    expect(schedules.a.at).toBe('2027-02-13T17:00:00');
  },
);

test('a date that only Salt is sure of gets a notice', async () => {
  const { notices } = await read(SALT.replace('hours: 1', 'when: 01.02.2028 17:00'));
  expect(notices).toContainEqual(expect.stringMatching(/^f:4: .*month comes first.* 2 January$/));
});
