// Real Redis servers on loopback, alone, behind a sentinel, or as a cluster. All end with the test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { findServerBinary } from '#redis';
import { freePort } from './own-redis.js';
import { scratchFolder } from './scratch.js';

const CLUSTER_BUS_OFFSET = 10_000;
const DURABLE = 'appendonly yes\nappendfsync always\nsave ""\nrepl-diskless-sync-delay 0';

/** It keeps its settings in a file, so what a sentinel or a cluster writes there outlasts a restart. */
export async function startServer({ settings = DURABLE, args = [], env, port } = {}) {
  port ??= await freePort();
  const folder = scratchFolder({ 'redis.conf': `bind 127.0.0.1\nport ${port}\n${settings}\n` });
  const admin = new Redis({
    port,
    host: '127.0.0.1',
    lazyConnect: true,
    enableReadyCheck: false,
    retryStrategy: () => 50,
    maxRetriesPerRequest: null,
  }).on('error', () => {});
  // Some versions answer PING while they load, and a sentinel knows no command that reads data.
  const isLoaded = () =>
    (args.includes('--sentinel') ? admin.ping() : admin.dbsize()).then(() => true);
  let child;
  const server = {
    port,
    folder,
    admin,
    signal: (name) => child.kill(name),
    async start(more = []) {
      child = spawn(findServerBinary(), [join(folder, 'redis.conf'), ...args, ...more], {
        cwd: folder,
        stdio: ['ignore', 'pipe', 'pipe'],
        env: { ...process.env, ...env },
      });
      let log = '';
      for (const output of [child.stdout, child.stderr])
        output.on('data', (text) => (log = (log + text).slice(-1000)));
      const exited = once(child, 'close').then(() => log);
      await expect.poll(() => Promise.race([isLoaded(), exited])).toBe(true);
    },
    async kill() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
  onTestFinished(() => (admin.disconnect(), server.kill()));
  await server.start();
  return server;
}

export async function single(env) {
  const server = await startServer({ env });
  return { url: `redis://127.0.0.1:${server.port}`, servers: [server] };
}

export async function sentinel() {
  // A primary that has been replaced, and does not know, takes no writes that would be lost.
  const settings = `${DURABLE}\nmin-replicas-to-write 1`;
  const primary = await startServer({ settings });
  const servers = [
    primary,
    await startServer({ settings: `${settings}\nreplicaof 127.0.0.1 ${primary.port}` }),
  ];
  const rules = [
    `monitor jobs 127.0.0.1 ${primary.port} 1`,
    'down-after-milliseconds jobs 3000',
    'failover-timeout jobs 5000',
  ];
  const watcher = await startServer({
    settings: rules.map((rule) => `sentinel ${rule}`).join('\n'),
    args: ['--sentinel'],
  });
  const ask = (question) => watcher.admin.call('SENTINEL', question, 'jobs');
  const primaryPort = async () => Number((await ask('get-master-addr-by-name'))[1]);

  /** Kills the primary once its replica has every write, and brings it back as the replica. */
  async function failOver() {
    const port = await primaryPort();
    const [old, heir] = servers.toSorted((a) => (a.port === port ? -1 : 1));
    const offset = async ({ admin }) =>
      /master_repl_offset:(\d+)/.exec(await admin.info('replication'))[1];
    await expect.poll(() => heir.admin.info('replication')).toContain('master_link_status:up');
    await expect
      .poll(async () => JSON.stringify(await ask('replicas')))
      .toContain(String(heir.port));
    await old.admin.client('PAUSE', 60_000, 'WRITE');
    await expect.poll(async () => (await offset(heir)) === (await offset(old))).toBe(true);
    await old.kill();
    await expect.poll(primaryPort).toBe(heir.port);
    // Before any client can mistake it for the primary.
    await old.start(['--replicaof', '127.0.0.1', String(heir.port)]);
  }
  await expect.poll(() => primary.admin.info('replication')).toContain('state=online');
  return { url: `redis+sentinel://127.0.0.1:${watcher.port}/jobs`, servers, failOver };
}

export async function threeMasters() {
  const servers = [];
  for (const [first, last] of [
    [0, 5460],
    [5461, 10_922],
    [10_923, 16_383],
  ]) {
    const server = await startServer({
      settings: `${DURABLE}\ncluster-enabled yes`,
      port: await freePort(CLUSTER_BUS_OFFSET),
    });
    const slots = Array.from({ length: last - first + 1 }, (_, n) => first + n);
    await server.admin.call('CLUSTER', 'ADDSLOTS', ...slots);
    // As redis-cli does. Masters that start with one epoch may later disagree on who has a slot.
    await server.admin.call('CLUSTER', 'SET-CONFIG-EPOCH', servers.length + 1);
    await servers[0]?.admin.call('CLUSTER', 'MEET', '127.0.0.1', server.port);
    servers.push(server);
  }
  for (const { admin } of servers)
    await expect.poll(() => admin.cluster('INFO')).toContain('cluster_state:ok');
  return { url: `redis+cluster://${servers.map(({ port }) => `127.0.0.1:${port}`)}`, servers };
}
