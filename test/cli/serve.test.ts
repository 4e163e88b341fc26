import { execFileSync } from 'node:child_process';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '#engine';
import { client } from '../../apps/api/test/serve.js';
import { freePort, ownRedis } from '../support/own-redis.js';
import { cli, startCli } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';

test('serve answers 503, never 0 replicas, while Redis is away', async () => {
  const server = await ownRedis();
  const api = startCli(['serve', '--port', '0', '--redis', server.url]);
  const call = client((await api.logged('serving')).url);
  const statuses = () =>
    Promise.all(
      ['/healthz', '/readyz', '/v1/windows/w'].map(
        async (path) => (await call(`GET ${path}`)).status,
      ),
    );
  expect(await statuses()).toEqual([200, 503, 503]);
  await server.start();
  await expect.poll(statuses).toEqual([200, 200, 404]);
  await server.stop();
  expect(await statuses()).toEqual([200, 503, 503]);
  expect((await api.stop()).status).toBe(0);
});

test('any address but loopback is refused without a token, before it is bound', async () => {
  const { status, stderr } = await cli(['serve', '--host', '0.0.0.0', '--port', '0'], {
    cwd: scratchFolder(),
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('set CRONLEDGER_TOKEN')]);
});

test('TLS with a client certificate, an ACL user and a database number', async () => {
  const cwd = scratchFolder();
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', 'key', '-out', 'cert', ...subject],
    { cwd, stdio: 'ignore' },
  );
  const [cert, key, port] = [`${cwd}/cert`, `${cwd}/key`, await freePort()];
  const server = await ownRedis({
    'tls-port': String(port),
    'tls-cert-file': cert,
    'tls-key-file': key,
    'tls-ca-cert-file': cert,
  });
  await server.start();
  const admin = new Redis(server.url);
  onTestFinished(() => admin.disconnect());
  await admin.acl(
    'SETUSER',
    'jobs',
    'on',
    '>p@ss/word',
    '~cronledger:*',
    '+@all',
    '-@dangerous',
    '+info',
  );

  const url = (password, query = `ca=${cert}&cert=${cert}&key=${key}`) =>
    `rediss://jobs:${password}@127.0.0.1:${port}/3?${query}`;
  const ledger = await connect({ redis: url('p%40ss%2Fword') });
  await ledger.startProducer();
  await ledger.startWorker({ handlers: { work: () => 'done' } });
  expect(await ledger.runs.result((await ledger.enqueue('work')).id)).toBe('done');
  await ledger.close();
  expect((await admin.info('keyspace')).match(/db\d+/g)).toEqual(['db3']);

  await expect(connect({ redis: url('hunter2') })).rejects.toThrow(/^(?!.*hunter2).*WRONGPASS/);
  await expect(connect({ redis: url('p%40ss%2Fword', '') })).rejects.toThrow(
    /self.signed certificate/,
  );
});
