import { listOf } from './scripts/lua-list.js';
import type { StoredProcess } from './scripts/operations.js';
import type { Store } from './store.js';

export async function announce(
  store: Store,
  id: string,
  about: object,
  leaseMs: number,
  uptimeMs = 0,
): Promise<void> {
  await store.home.call('presence', {
    id,
    about: JSON.stringify(about),
    clock: Date.now(),
    uptimeMs,
    leaseMs,
  });
}

export async function withdraw(store: Store, id: string): Promise<void> {
  await store.home.call('presence', { id });
}

export async function readProcesses(store: Store): Promise<StoredProcess[]> {
  const { result } = await store.home.call('read-processes', {});
  return listOf(result).map(({ id, about, skewMs, startedAt }) => ({
    id,
    about,
    skewMs,
    startedAt,
  }));
}
