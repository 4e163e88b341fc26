import { expect, test } from 'vitest';
import { like, read, ticks } from './read.js';

const entries = async (text, options) => Object.values((await read(text, options)).schedules);
const names = async (text) => Object.keys((await read(text)).schedules);

test("a line keeps cron's defaults", async () => {
  expect(await read('# nightly\r\n\r\n  5\t*  * * * /opt/backup.sh --all # not a comment')).toEqual(
    {
      schedules: {
        'backup.ea56b4f2cf': {
          cron: '5 * * * *',
          command: '/opt/backup.sh --all # not a comment',
          workingDir: '~',
          concurrencyPolicy: 'Allow',
          backoffLimit: 0,
          catchUpWindowSeconds: 60,
          waitForBackground: true,
        },
      },
      notices: [],
    },
  );
});

test('variables reach the lines after them', async () => {
  const found = await entries(
    `@daily /a\nA = " x "\nSHELL=/bin/bash\nCRON_TZ=Japan\nHOME=/srv\nB=$A\n@daily /b`,
    { timeZone: 'Europe/Rome' },
  );
  expect(found[0]).not.toHaveProperty('env');
  expect(found).toMatchObject([
    { timeZone: 'Europe/Rome', command: '/a' },
    {
      timeZone: 'Japan',
      command: ['/bin/bash', '-c', '/b'],
      workingDir: '/srv',
      env: { A: ' x ', B: '$A' },
    },
  ]);
});

test.each([
  [String.raw`date +\%F`, 'date +%F', undefined],
  [String.raw`cat%a%%50\%`, 'cat', 'a\n\n50%\n'],
  [String.raw`echo "a%b"`, 'echo "a', 'b"\n'],
  [String.raw`echo \\%x`, String.raw`echo \\`, 'x\n'],
])('percent signs in %s', async (text, command, stdin) => {
  const [entry] = await entries(`* * * * * ${text}`);
  expect([entry.command, entry.stdin]).toEqual([command, stdin]);
});

test.each([
  ['0 0 1,15 * 5', ['01-08T00:00', '01-15T00:00']],
  ['0 0 */2 * 1', ['01-11T00:00', '01-25T00:00']],
  ['0 0 1-31/2 * Mon', ['01-05T00:00', '01-07T00:00']],
  ['0 0 $ * *', ['01-31T00:00', '02-28T00:00']],
  ['7~7 3 * * 7', ['01-10T03:07', '01-17T03:07']],
])('%s', async (when, want) => {
  expect(ticks((await entries(`${when} /x`))[0], 2)).toEqual(want);
});

test('names stay when lines move or are spaced anew, and a repeated line runs twice', async () => {
  const before = await names('1 * * * * /a\n2 * * * * /a\n3 * * * * /b\n');
  const after = await names(
    '# new\n3  * * * *\t/b\n4 * * * * /c\n2 * * * * /a\n1 * * * * /a\n1 * * * * /a',
  );
  expect(after).toEqual([before[2], expect.any(String), before[1], before[0], `${before[0]}.2`]);
});

test('@reboot is a start run, with a notice', async () => {
  const { schedules, notices } = await read('MAILTO=ops\n@reboot /a');
  expect(Object.values(schedules)).toMatchObject([{ runOnStart: true }]);
  expect(notices).toEqual(like(/^f:1: MAILTO: no mail/, /^f:2: @reboot becomes/));
});

test.each([
  '* * * * * root /a',
  '* * * * * alice /a',
  '* * * * * docker /usr/local/bin/prune.sh',
  '* * * * * php /usr/bin/php artisan',
  '* * * * * svc@corp.example /a',
  '* * * * * /b\n* * * * * www-data php a.php',
  '* * * * * backup run-parts /x\n@daily carol cd /x && y',
])('a possible user column is never run: %j', async (text) => {
  expect((await read(text)).problems).toEqual(like(/ambiguous.*--format system-crontab/));
});

test('the form is settled by --format, by cron.d, or by a line that can have no user', async () => {
  const line = '* * * * * alice /a b\n';
  expect(await entries(line, { format: 'crontab' })).toMatchObject([{ command: 'alice /a b' }]);
  expect(await entries(line, { format: 'system-crontab' })).toMatchObject([{ command: '/a b' }]);
  expect(await entries({ 'cron.d/job': line })).toMatchObject([{ command: '/a b' }]);
  expect((await read(`${line}@hourly php x.php`)).notices).toEqual(
    like(/^f:1: "alice" is run as a program/),
  );
});

test.each([
  [
    'notes\n* * * * * /a\n*/ * * * * /b',
    [/^f:1: this is not a cron line/, /^f:3: "\*\/" is not valid/],
  ],
  ['0 * * * * * /a', [/five time fields/]],
  ['A=1\n* * * * *', [/^f:2: expected a command/]],
  ['CRON_TZ=Mars\n0 9 * * * /a', [/^f:1: CRON_TZ: unknown time zone/]],
  ['{{ minute }} * * * * /a\n* * * * * /b', [/^f:1: .*unrendered/]],
])('refusal %#', async (text, want) => {
  expect((await read(text)).problems).toEqual(like(...want));
});

test('a secret reaches neither a name nor a message', async () => {
  const line = '0 1 * * * PGPASSWORD="hunter 2" psql -c x\n';
  expect(await names(line)).toEqual(like(/^psql\.\w{10}$/));
  expect((await read({ 'cron.d/a': line })).problems).toEqual(
    like(/^cron.d\/a:1: expected a user after the time; [^2]*$/),
  );
});
