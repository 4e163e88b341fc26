import type { Redis } from 'ioredis';
import type { Store } from './store.js';

/** What one primary says of itself. A server that refuses to say leaves it out. */
export interface ServerSettings {
  version?: string;
  evictionPolicy?: string;
  appendOnly?: boolean;
  appendFsync?: string;
  /** Of `maxmemory`, from 0 to 1. */
  memoryUsed?: number;
}

export async function readSettings(store: Store): Promise<ServerSettings[]> {
  return store.connection.send(() => Promise.all(store.connection.servers.map(settingsOf)));
}

async function settingsOf(server: Redis): Promise<ServerSettings> {
  // Hosted servers often refuse CONFIG, and some refuse INFO.
  const [info, config] = await Promise.all([
    server.info().catch(() => ''),
    server.config('GET', 'appendfsync').catch(() => []),
  ]);
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const [aof, limit] = [field('aof_enabled'), Number(field('maxmemory'))];
  return {
    version: field('valkey_version') ?? field('redis_version'),
    evictionPolicy: field('maxmemory_policy'),
    appendOnly: aof === undefined ? undefined : aof === '1',
    appendFsync: config.at(-1),
    memoryUsed: limit > 0 ? Number(field('used_memory')) / limit : undefined,
  };
}

/** Why the server might lose the ledger's keys, with the fix. */
export function evictionRisk({
  evictionPolicy = 'noeviction',
}: ServerSettings): { risk: string; fix: string } | undefined {
  if (evictionPolicy === 'noeviction') return undefined;
  return {
    risk: `Redis may evict the ledger's keys (maxmemory-policy is ${evictionPolicy})`,
    fix: 'set "maxmemory-policy noeviction"',
  };
}
