import { invalid } from '#core';
import type { PrivateRedis } from '#redis';
import type { StoreFlags } from './flags.js';

/** How a process uses the data folder's Redis when no other is named; see DataDir. */
export type Role = 'host' | 'visit' | 'follow';

/** Calls `use` with the Redis that the flags mean, and then stops any server started for it. */
export async function withRedis<T>(
  flags: StoreFlags,
  role: Role,
  use: (redis: string, own?: Pick<PrivateRedis, 'server' | 'trimmedBytes'>) => Promise<T>,
): Promise<T> {
  if (flags.redis) return use(flags.redis);

  const { DataDir } = await import('#redis');
  const dataDir = new DataDir(flags.dataDir);
  if (role !== 'host' && !dataDir.exists) {
    throw invalid(
      `no Redis is named, and ${dataDir.path} holds none; pass --redis URL, set REDIS_URL, ` +
        `or start "cronledger run" first`,
    );
  }
  const { socket, close, ...own } = await dataDir[role]();
  try {
    return await use(socket, own);
  } finally {
    await close();
  }
}
