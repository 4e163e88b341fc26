import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';

/** The state of an owner's roster on which a change was decided. See declare.lua. */
export interface RosterVersion {
  owner: string;
  version: string;
}

export interface Roster {
  version: string;
  startedAt: number | undefined;
  joined: boolean;
  /** Those of the live replicas, the earliest started first. Absent if the version is the known one. */
  declarations: string[] | undefined;
}

export async function declare(
  partition: Partition,
  request: {
    owner: string;
    replica: string;
    leaseMs: number;
    startedAt?: number;
    known?: string;
    declaration?: string;
    leave?: true;
  },
): Promise<Roster> {
  const { result } = await partition.call<
    Omit<Roster, 'declarations'> & { replicas?: LuaList<string> }
  >('declare', request);
  const { replicas, ...roster } = result;
  const declarations =
    replicas &&
    listOf(replicas)
      .map((json) => JSON.parse(json) as { id: string; startedAt: number; declaration: string })
      .sort((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))
      .map(({ declaration }) => declaration);
  return { ...roster, declarations };
}
