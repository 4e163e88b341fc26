import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { ServerProcess } from '#redis';
import { scratchFolder } from './scratch.js';

const handedOut = new Set();

async function reserve(port) {
  if (handedOut.has(port)) return false;
  handedOut.add(port);
  const server = createServer().listen(port, '127.0.0.1');
  return once(server, 'listening').then(
    () => once(server.close(), 'close').then(() => true),
    () => false,
  );
}

/**
 * From below the range that the system gives out, so that no connection takes it before it is used.
 * With `twin`, the port that far above it is free too.
 */
export async function freePort(twin = 0) {
  const port = randomInt(10_000, 32_768 - twin);
  const free = (await reserve(port)) && (twin === 0 || (await reserve(port + twin)));
  return free ? port : freePort(twin);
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
