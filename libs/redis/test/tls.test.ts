import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { connect as connectTcp } from 'node:net';
import { createSecureContext, createServer } from 'node:tls';
import { Queue } from 'bullmq';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '#engine';
import { keysOf } from '#redis';
import { authority } from '../../../test/support/certificates.js';
import { freePort } from '../../../test/support/own-redis.js';
import { startServer } from '../../../test/support/topologies.js';

const CLUSTER_BUS_OFFSET = 10_000;

/** A server with a certificate for `names`. Its plain port is for the test alone. */
async function tlsServer({ ca, issue }, names, more = [], args = []) {
  const { cert, key } = issue(names);
  const tlsPort = await freePort(CLUSTER_BUS_OFFSET);
  const settings = [
    `tls-port ${tlsPort}\ntls-cert-file ${cert}\ntls-key-file ${key}\ntls-ca-cert-file ${ca}`,
    'tls-auth-clients optional\ntls-replication yes',
    ...more,
  ].join('\n');
  return { ...(await startServer({ settings, args })), tlsPort };
}

async function open(options) {
  const warnings = [];
  const ignore = () => {};
  const warn = (_fields, message) => warnings.push(message);
  const ledger = await connect({
    ...options,
    logger: { debug: ignore, info: ignore, warn, error: warn },
  });
  onTestFinished(() => ledger.close());
  return { ledger, warnings };
}

/** Does a run in each partition, and waits until BullMQ's own connections are up as well. */
async function expectToWork(ledger, servers) {
  const worker = await ledger.startWorker({ handlers: { work: () => 'done' } });
  for (let count = 0; count < 4; count++)
    expect(await ledger.runs.result((await ledger.enqueue('work')).id)).toBe('done');
  await expect.poll(() => worker.healthy).toBe(true);
  for (const { admin } of servers)
    await expect.poll(() => admin.client('LIST')).toContain('cmd=bzpopmin');
}

test('one server is verified, unless the user says not to, which gets a warning', async () => {
  const signer = authority();
  const server = await tlsServer(signer, 'DNS:localhost');
  const redis = `rediss://localhost:${server.tlsPort}`;
  await expect(open({ redis })).rejects.toThrow(/cannot reach Redis .*certificate/);
  await expect(
    open({ redis: `rediss://127.0.0.1:${server.tlsPort}?ca=${signer.ca}` }),
  ).rejects.toThrow(/does not match certificate/);
  expect((await open({ redis: `${redis}?ca=${signer.ca}` })).warnings).toEqual([]);

  const { ledger, warnings } = await open({ redis: `${redis}?rejectUnauthorized=false&pool=5` });
  await expectToWork(ledger, [server]);
  expect(warnings).toEqual([
    expect.stringContaining('unknown option "pool"'),
    expect.stringContaining('certificate is not checked'),
  ]);
});

test("connect's own options turn TLS on, and reach BullMQ's connections", async () => {
  const signer = authority();
  const server = await tlsServer(signer, 'DNS:redis.internal', ['tls-auth-clients yes']);
  const { cert, key } = signer.issue('DNS:client');
  const tls = {
    ca: readFileSync(signer.ca, 'utf8'),
    cert: readFileSync(cert),
    key: readFileSync(key),
    servername: 'redis.internal',
  };
  const { ledger } = await open({ redis: `redis://127.0.0.1:${server.tlsPort}`, tls });
  await expectToWork(ledger, [server]);

  const queue = new Queue('default', {
    connection: server.admin,
    prefix: keysOf('cronledger').queues,
  });
  onTestFinished(() => queue.close());
  const job = await queue.add('work', {});
  await expect.poll(() => job.getState()).toBe('completed');
});

test('a host that routes by the server name is sent it', async () => {
  const signer = authority();
  const { port } = await startServer();
  const { cert, key } = signer.issue('DNS:localhost');
  const context = createSecureContext({ cert: readFileSync(cert), key: readFileSync(key) });
  const proxy = createServer({ SNICallback: (_name, done) => done(null, context) }, (socket) => {
    const upstream = connectTcp(port, '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('error', () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const { ledger } = await open({
    redis: `rediss://localhost:${proxy.address().port}?ca=${signer.ca}`,
  });
  await expect(ledger.ping()).resolves.toBeUndefined();
});

async function behindSentinel(signer, primaryNames) {
  const primary = await tlsServer(signer, primaryNames);
  const rule = `sentinel monitor jobs 127.0.0.1 ${primary.tlsPort} 1`;
  const { tlsPort } = await tlsServer(signer, 'DNS:localhost', [rule], ['--sentinel']);
  return { primary, redis: `rediss+sentinel://localhost:${tlsPort}/jobs?ca=${signer.ca}` };
}

test.each([
  ['its address', 'IP:127.0.0.1'],
  ['a name in the URL that has its address', 'DNS:localhost'],
])("a sentinel's primary may have a certificate for %s", async (_, names) => {
  const { primary, redis } = await behindSentinel(authority(), names);
  await expectToWork((await open({ redis })).ledger, [primary]);
});

test("a sentinel's primary with another's certificate is refused", async () => {
  const { redis } = await behindSentinel(authority(), 'DNS:redis.internal');
  await expect(open({ redis })).rejects.toThrow(/does not match certificate.*127\.0\.0\.1/);
});

async function clusterOf(signer, ...names) {
  const more = ['cluster-enabled yes', 'tls-cluster yes'];
  const servers = await Promise.all(names.map((one) => tlsServer(signer, one, more)));
  for (const [index, { admin, tlsPort }] of servers.entries()) {
    await admin.call(
      'CLUSTER',
      'ADDSLOTS',
      ...Array.from({ length: 8192 }, (_, n) => index * 8192 + n),
    );
    await admin.call('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
    if (index > 0) await servers[0].admin.call('CLUSTER', 'MEET', '127.0.0.1', tlsPort);
  }
  for (const { admin } of servers)
    await expect.poll(() => admin.cluster('INFO')).toContain('cluster_state:ok');
  return { servers, seed: `localhost:${servers[0].tlsPort}?ca=${signer.ca}` };
}

test('each node of a cluster is checked against its own name, and one that fails is named', async () => {
  const signer = authority();
  const { servers, seed } = await clusterOf(signer, 'DNS:localhost', 'IP:127.0.0.1');
  const { ledger } = await open({ redis: `rediss://${seed}`, partitions: 4 });
  await expectToWork(ledger, servers);
  await ledger.close();

  const { cert, key } = signer.issue('DNS:redis.internal');
  // A server checks each file against the other, so both change in place.
  for (const [setting, file] of Object.entries({ 'tls-cert-file': cert, 'tls-key-file': key }))
    copyFileSync(file, (await servers[1].admin.config('GET', setting))[1]);
  await servers[1].admin.config('SET', 'tls-session-cache-size', '1');
  await expect(
    open({ redis: `rediss+cluster://${seed}` }).then(({ ledger }) => ledger.ping()),
  ).rejects.toThrow(/does not match certificate/);
});
