import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { project } from '../support/journal.js';
import { ownRedis } from '../support/own-redis.js';
import { cli, cliJson, startCli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

const files = {
  'good.yaml': `schedules:
  report: { cron: "45 14 * * 2", timeZone: Europe/London, job: note, labels: { team: ops } }
  日報: { at: "2027-07-01 09:00", job: note }
`,
  'never.json': { schedules: { never: { cron: '0 0 31 2 *', job: 'note' } } },
  'bad.yaml': 'schedules:\n  typo:\n    job: note\n    cron: */5 * * * *\n',
};

describe('without Redis', () => {
  test('next prints ticks, whatever the zone of the host', async () => {
    const args = ['next', '30 2 * * *', '--from', '2025-03-08 12:00', '--count', '2'];
    const sydney = { env: { TZ: 'Australia/Sydney' } };
    expect(await cliJson(args, sydney)).toEqual([
      '2025-03-09T02:30:00.000Z',
      '2025-03-10T02:30:00.000Z',
    ]);
    expect((await cli([...args, '--tz', 'America/New_York'], sydney)).stdout).toBe(
      'At 02:30\n' +
        'LOCAL (America/New_York)        UTC                   NOTE\n' +
        'Sun 2025-03-09 03:00:00 -04:00  2025-03-09T07:00:00Z  a clock change moved it from 02:30\n' +
        'Mon 2025-03-10 02:30:00 -04:00  2025-03-10T06:30:00Z\n',
    );
  });

  test("preview has the contract's shape, whatever the zone of the host", async () => {
    const args = ['preview', 'good.yaml', 'never.json', '--from', '2027-03-23', '--count', '2'];
    expect(await cliJson(args, { ...project(files), env: { TZ: 'Australia/Sydney' } })).toEqual({
      schedules: [
        {
          name: 'report',
          timeZone: 'Europe/London',
          next: ['2027-03-23T14:45:00.000Z', '2027-03-30T13:45:00.000Z'],
        },
        { name: '日報', timeZone: 'UTC', next: ['2027-07-01T09:00:00.000Z'] },
        { name: 'never', timeZone: 'UTC', next: [] },
      ],
      windows: [],
      jobs: [],
      notices: [expect.stringMatching(/^never.json:1: .*never matches/)],
    });
  });

  test('validate puts its result on standard output and notices on standard error', async () => {
    expect(await cli(['validate', 'never.json'], project(files))).toEqual({
      status: 0,
      stdout: 'valid: 1 schedule in 1 file\n',
      stderr: expect.stringMatching(/^notice: never.json:1: /),
    });
  });

  test.each([
    [['validate', 'bad.yaml'], 'bad.yaml:4: cron: '],
    [['preview', 'absent.yaml'], 'absent.yaml: no such file'],
    [['run', 'good.yaml', 'bad.yaml'], 'bad.yaml:4: cron: '],
    [['run', 'good.yaml', '--handlers', 'bad.yaml'], 'bad.yaml: cannot be loaded'],
    [['next', '15/0 * * * *'], 'minute field'],
    [['next', '0', '9', '*', '*', '*'], 'in quotes'],
    [['next', '@daily', '--tz', 'Europe/Berln'], 'did you mean "Europe/Berlin"?'],
    [['next', '@daily', '--count', '2x'], 'whole number'],
    [['runs', '--reddis=redis://:hunter2@127.0.0.1'], "'--reddis=redis://***@127.0.0.1'"],
    [['apply', 'redis://:hunter2@127.0.0.1'], 'redis://***@127.0.0.1: no such file'],
    [['validate', 'redis+cluster://:hunter2@127.0.0.1'], 'redis+cluster://***@127.0.0.1'],
    [['validate', 'rediss+sentinel://:hunter2@127.0.0.1/a'], 'rediss+sentinel://***@127.0.0.1'],
    [['run', '--redis', ''], '--redis: expected a URL'],
    [['run', 'good.yaml', '--once'], 'no one-off jobs to wait for'],
    [['worker', '--allow-http', '--capacity', 'cpu=2,memroy=4Gi'], 'did you mean "memory"?'],
    [['retry'], 'name one run'],
    [['enqueue', 'a', '--payload', '12345678901234567890'], 'too long'],
    [['runs'], 'no Redis is named'],
    [['worker'], 'could run nothing'],
    [['shedules'], 'Did you mean schedules?'],
  ])('%j is bad input', async (args, message) => {
    const folder = project(files);
    expect(await cli(args, folder)).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(folder.file('.cronledger'))).toBe(false);
  });
});

test('apply, schedules and remove', async () => {
  const world = await createWorld();
  const folder = project(files);
  const command = (...args) => cli([...args, ...storeFlags(world)], folder);
  const names = async () => (await world.ledger.schedules.list()).map(({ name }) => name);

  expect((await command('apply', 'good.yaml', 'bad.yaml')).status).toBe(2);
  expect(await names()).toEqual([]);
  expect((await command('apply', 'good.yaml', 'never.json')).stdout).toBe(
    'created  report\ncreated  日報\ncreated  never\n3 created, 0 updated, 0 removed, 0 unchanged\n',
  );
  expect(await command('apply', 'good.yaml', '--owner', 'other')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^error: good.yaml:2: schedules.report: owned by "default"/),
  });
  expect(
    JSON.parse((await command('apply', 'good.yaml', '--prune', '--json')).stdout),
  ).toMatchObject({
    removed: ['never'],
    unchanged: ['report', '日報'],
  });
  expect((await command('schedules', '--label', 'team=ops')).stdout).toMatch(
    /^NAME +WHEN +RUNS +NEXT +OWNER\nreport +45 14 \* \* 2 \(Europe\/London\) +note +\S+:45:00Z +default\n$/,
  );

  expect(await command('remove', '日報', 'reprot')).toMatchObject({
    status: 1,
    stderr: 'error: no schedule is named "reprot"; did you mean "report"?\n',
  });
  expect((await command('remove', 'report')).stdout).toBe('removed  report\n');
  expect(await names()).toEqual(['日報']);
});

test("runs shows why, and users' text cannot steer the terminal", async () => {
  const world = await createWorld();
  await world.startWorker({ then: () => Promise.reject(new Error('\u001b[2J\u009b gone')) });
  const { id } = await world.ledger.enqueue('work', null, { backoffLimit: 0 });
  const run = await world.reaches(id, { state: 'failed' });

  const env = { REDIS_URL: world.redis };
  const table = await cli(['runs', '--prefix', world.prefix], { env });
  expect(table.stdout).toContain('BackoffLimitExceeded: Error: \\u001b[2J\\u009b gone');
  expect(await cliJson(['runs', '--prefix', world.prefix], { env })).toEqual([run]);
});

describe('an unreachable Redis', () => {
  test.each([
    ['refuses connections', 'ECONNREFUSED', async () => {}],
    [
      'accepts them and says nothing',
      '',
      (server) => server.start().then(() => server.signal('SIGSTOP')),
    ],
  ])('that %s is one line, without the password', async (_, cause, prepare) => {
    const server = await ownRedis();
    await prepare(server);
    const redis = `redis://user:hunter2@127.0.0.1:${server.port}`;
    const { status, stdout, stderr } = await cli(['schedules', '--redis', redis]);
    if (!cause) server.signal('SIGCONT');

    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(
      new RegExp(`^error: cannot reach Redis at 127.0.0.1:${server.port} \\(.*${cause}.*\\)\n$`),
    );
    expect(stderr).not.toContain('hunter2');
  });

  test('is waited for by long-running commands, which can be stopped meanwhile', async () => {
    const server = await ownRedis({ requirepass: 'hunter2' });
    const flags = ['--redis', `redis://:hunter2@127.0.0.1:${server.port}`];
    const worker = startCli(['worker', '--allow-commands', ...flags]);
    const producer = startCli(['producer', ...flags]);
    await Promise.all([worker.logged('retrying'), producer.logged('retrying')]);
    expect((await producer.stop()).status).toBe(0);

    await server.start();
    await worker.logged('working');
    await server.stop();
    expect(await worker.stop()).toMatchObject({
      status: 0,
      stderr: expect.not.stringContaining('hunter2'),
    });
  });
});
