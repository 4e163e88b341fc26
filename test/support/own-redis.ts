import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { ServerProcess } from '#redis';
import { scratchFolder } from './scratch.js';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A Redis that a test may stop and start again. It is not started yet. */
export async function ownRedis(settings = {}) {
  const folder = scratchFolder();
  const port = await freePort();
  const all = { bind: '127.0.0.1', port: String(port), appendonly: 'yes', save: '', ...settings };
  let server;
  onTestFinished(() => server?.stop());
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    start: async () => void (server = await ServerProcess.start(folder, all)),
    stop: () => server.stop(),
    signal: (name) => process.kill(server.pid, name),
  };
}
