// Redis as it is deployed: with an append-only file, and across a network.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { ServerProcess } from '#redis';
import { percentile, timed } from './harness.js';

const DELAY_MS = 1;
const PINGS = 200;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function startProductionRedis() {
  const [folder, port] = [await mkdtemp(join(tmpdir(), 'cronledger-')), await freePort()];
  const server = await ServerProcess.start(folder, {
    bind: '127.0.0.1',
    port: String(port),
    appendonly: 'yes',
    appendfsync: 'everysec',
    save: '',
  });
  const proxy = fork('bench/delay.js', [port, DELAY_MS]);
  const [proxyPort] = await once(proxy, 'message');
  async function stop() {
    proxy.disconnect();
    await Promise.all([once(proxy, 'exit'), server.stop()]);
    await rm(folder, { recursive: true });
  }
  return { redis: `redis://127.0.0.1:${proxyPort}`, stop };
}

/** The median time of a PING, with nothing else going on. */
export async function roundTripMs(redis) {
  const client = new Redis(redis);
  const times = [];
  while (times.length < PINGS) times.push(await timed(() => client.ping()));
  client.disconnect();
  return percentile(times, 0.5);
}
