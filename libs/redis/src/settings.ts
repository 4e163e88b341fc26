import type { Store } from './store.js';

/** What in the server's settings would break the ledger's promises, each with the fix. */
export async function riskySettings(store: Store): Promise<string[]> {
  const info = await store.connection.send((client) => client.info('memory'));
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1] ?? 'noeviction';
  if (policy === 'noeviction') return [];
  return [
    `Redis may evict the ledger's keys (maxmemory-policy is ${policy}); ` +
      `set "maxmemory-policy noeviction"`,
  ];
}
