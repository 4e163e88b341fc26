import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';

/** What the ledger has to do, and from when. */
export interface Agenda {
  /** The tickets that a queue would deliver now, in its order. */
  ready: string[];
  produceAt?: number;
  sweepAt?: number;
  readyAt?: number;
}

export async function readAgenda(partition: Partition): Promise<Agenda> {
  type Ready = LuaList<{ ticket: string; priority: number; at: number }>;
  const { result } = await partition.call<Omit<Agenda, 'ready'> & { ready: Ready }>('read-agenda');
  const ready = listOf(result.ready).sort((a, b) => a.priority - b.priority || a.at - b.at);
  return { ...result, ready: ready.map(({ ticket }) => ticket) };
}
