import { readFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { connect } from '#engine';
import { freePort } from '../support/own-redis.js';
import { cli, cliJson, startCli } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { startServer, threeMasters } from '../support/topologies.js';

const FILES = {
  'handlers.js': 'export default { work: () => "done" }',
  'schedules.yaml': 'schedules: { often: { every: 1s, job: work } }',
};

/** A producer, a worker and a sender of alerts in one process. Its log must be JSON throughout. */
async function startAll(redis) {
  const flags = ['--handlers', 'handlers.js', '--no-serve', '--adopt', '--redis', redis];
  const alerts = ['--alert-webhook', `http://127.0.0.1:${await freePort()}`, '--alert-after', '1h'];
  const cwd = scratchFolder(FILES);
  const program = startCli(['run', 'schedules.yaml', ...flags, ...alerts], { cwd });
  const complaints = () => program.logs().flatMap(({ level, msg }) => (level >= 40 ? msg : []));
  return Object.assign(program, { complaints });
}

async function expectToWork(redis) {
  const ledger = await connect({ redis });
  onTestFinished(() => ledger.close());
  expect(await ledger.runs.result((await ledger.enqueue('work')).id)).toBe('done');
  await ledger.close();
}

const stat = async ({ admin }, name) =>
  Number(new RegExp(`${name}:(\\d+)`).exec(await admin.info('stats'))[1]);

const addUser = ({ admin }, rules) =>
  admin.acl('SETUSER', 'app', 'on', '>hunter2', '~cronledger:*', ...rules.split(' '));

describe('a server that withholds commands', () => {
  test.each([
    ['by an ACL', '', '+@all -@dangerous -@blocking -ping -client'],
    [
      'by renaming them',
      ['INFO', 'CONFIG', 'CLIENT', 'SCRIPT', 'KEYS', 'CLUSTER']
        .map((name) => `rename-command ${name} ""`)
        .join('\n'),
      '+@all',
    ],
  ])('%s can be used, and doctor says what it cannot check', async (_, settings, rules) => {
    const server = await startServer({ settings });
    await addUser(server, rules);
    const redis = `redis://app:hunter2@127.0.0.1:${server.port}`;
    const program = await startAll(redis);
    await expectToWork(redis);
    await program.logged('succeeded');
    const findings = await cliJson(['doctor', '--redis', redis]);
    expect(findings.find(({ check }) => check === 'redis').message).toContain('INFO');
    expect((await program.stop()).status).toBe(0);
    expect(program.complaints()).toEqual([]);
  });

  test('is still found to be a cluster', async () => {
    const { servers } = await threeMasters();
    for (const server of servers) await addUser(server, '+@all -info');
    const redis = `redis://app:hunter2@127.0.0.1:${servers[0].port}`;
    const { status, stderr } = await cli([
      'enqueue',
      'work',
      '--redis',
      redis,
      '--partitions',
      '4',
    ]);
    expect([status, stderr]).toEqual([0, '']);
  });

  test('that cronledger needs has them named by doctor', async () => {
    const server = await startServer();
    await addUser(server, '+@all -@stream');
    const { status, stdout } = await cli([
      'doctor',
      '--redis',
      `redis://app:hunter2@127.0.0.1:${server.port}`,
    ]);
    expect([status, stdout]).toEqual([1, expect.stringContaining('withholds XADD, XTRIM')]);
  });
});

describe('a lasting refusal', () => {
  const REFUSALS = {
    'read-only replica': {
      begin: async ({ admin }) => admin.replicaof('127.0.0.1', await freePort()),
      end: ({ admin }) => admin.replicaof('NO', 'ONE'),
    },
    'denies its user': {
      begin: (server) => addUser(server, '-@scripting'),
      end: (server) => addUser(server, '+@all'),
    },
    WRONGPASS: {
      begin: async (server) => (
        await addUser(server, 'off'),
        server.admin.client('KILL', 'USER', 'app')
      ),
      end: (server) => addUser(server, 'on'),
    },
  };

  async function refusing() {
    const server = await startServer();
    await addUser(server, '+@all');
    return { server, redis: `redis://app:hunter2@127.0.0.1:${server.port}` };
  }

  const metAgain = async (server, times) => {
    const before = await stat(server, 'total_error_replies');
    await expect.poll(() => stat(server, 'total_error_replies')).toBeGreaterThan(before + times);
  };

  test.each(Object.keys(REFUSALS))(
    '%s is one line, and the process recovers or stops',
    async (cause) => {
      const { server, redis } = await refusing();
      const running = await startAll(redis);
      await running.logged('succeeded');
      await REFUSALS[cause].begin(server);
      const [starting, stopped] = [await startAll(redis), await startAll(redis)];
      for (const program of [running, starting, stopped]) await program.logged(cause);
      await metAgain(server, 10);
      for (const program of [running, starting, stopped])
        expect(program.complaints()).toEqual([expect.stringContaining(cause)]);
      expect((await stopped.stop()).status).toBe(0);

      await REFUSALS[cause].end(server);
      await Promise.all([running.logged('connected to Redis'), starting.logged('working')]);
      await expectToWork(redis);
      expect(running.stderr).not.toContain('hunter2');
    },
  );

  test('is met with ever fewer new connections, and a worker obeys SIGTERM meanwhile', async () => {
    const { server, redis } = await refusing();
    const program = await startAll(redis);
    await program.logged('succeeded');
    await REFUSALS['read-only replica'].begin(server);
    const before = await stat(server, 'total_connections_received');
    await metAgain(server, 50);
    expect((await stat(server, 'total_connections_received')) - before).toBeLessThan(15);
    expect((await program.stop()).status).toBe(0);
  });
});

test("a server that is loading fails Compose's health check, and a command waits for it", async ({
  skip,
}) => {
  const server = await startServer({ settings: 'save ""\nrdbcompression no' });
  skip((await server.admin.info('server')).includes('redis_version:6.'), 'it cannot load slowly');
  await server.admin.eval("for n = 1, 1000 do redis.call('SET', n, string.rep('x', 1024)) end", 0);
  await server.admin.save();
  await server.kill();
  // It loads slowly, and answers between keys, until the test lifts the delay.
  const slowly = ['--key-load-delay', '50000', '--loading-process-events-interval-bytes', '1024'];
  const loaded = server.start(slowly);
  const { healthcheck } = parse(readFileSync('docker/compose.yaml', 'utf8')).services.redis;
  const [, program, ...check] = healthcheck.test;
  const ask = (...args) => spawnSync(program, ['-p', server.port, ...args], { encoding: 'utf8' });
  await expect.poll(() => ask('info').stdout).toContain('loading:1');
  expect(ask(...check).status).toBe(1);

  const flags = ['--redis', `redis://127.0.0.1:${server.port}`];
  const apply = startCli(['apply', 'schedules.yaml', ...flags], { cwd: scratchFolder(FILES) });
  await expect.poll(() => apply.stderr).toMatch(/^warning: Redis at .* is still loading/);
  await server.admin.config('SET', 'key-load-delay', '0');
  await loaded;
  expect((await apply.ended).status).toBe(0);
  expect(ask(...check).status).toBe(0);
});
