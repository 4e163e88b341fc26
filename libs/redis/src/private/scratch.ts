import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ServerProcess } from './server.js';

/** A Redis on a socket that keeps nothing, for tests and benchmarks. */
export async function startScratchRedis(): Promise<{ redis: string; stop: () => Promise<void> }> {
  // Not the system's own folder for these, whose path on macOS is too long for a socket.
  const folder = await mkdtemp('/tmp/cronledger-');
  const server = await ServerProcess.start(folder, {
    port: '0',
    unixsocket: 'redis.sock',
    save: '',
  });
  const stop = (): Promise<void> => server.stop().then(() => rm(folder, { recursive: true }));
  return { redis: join(folder, 'redis.sock'), stop };
}
