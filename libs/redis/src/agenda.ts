import { listOf, type LuaList } from './scripts.js';
import type { Store } from './store.js';

/** What the ledger has to do, and from when. */
export interface Agenda {
  /** The tickets that a queue would deliver now, in its order. */
  ready: string[];
  produceAt?: number;
  sweepAt?: number;
  readyAt?: number;
}

export async function readAgenda(store: Store): Promise<Agenda> {
  type Ready = LuaList<{ ticket: string; priority: number; at: number }>;
  const { result } = await store.call<Omit<Agenda, 'ready'> & { ready: Ready }>('read-agenda');
  const ready = listOf(result.ready).sort((a, b) => a.priority - b.priority || a.at - b.at);
  return { ...result, ready: ready.map(({ ticket }) => ticket) };
}
