import { listOf, type LuaList } from './scripts.js';
import type { Store } from './store.js';

export interface StoredProcess {
  id: string;
  /** JSON. */
  about: string;
  skewMs: number;
  startedAt: number;
}

export async function announce(
  store: Store,
  id: string,
  about: object,
  leaseMs: number,
): Promise<void> {
  await store.home.call('presence', {
    id,
    about: JSON.stringify(about),
    clock: Date.now(),
    leaseMs,
  });
}

export async function withdraw(store: Store, id: string): Promise<void> {
  await store.home.call('presence', { id });
}

export async function readProcesses(store: Store): Promise<StoredProcess[]> {
  const { result } = await store.home.call<LuaList<string>>('presence');
  return listOf(result).map((json) => JSON.parse(json) as StoredProcess);
}
