import type { Partition } from './partition.js';
import { listOf, type LuaList } from './scripts.js';

/** The version of an owner's set of live replicas on which a change was decided. See declare.lua. */
export interface ReplicasVersion {
  owner: string;
  version: string;
}

export interface Replicas {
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
): Promise<Replicas> {
  const { result } = await partition.call<
    Omit<Replicas, 'declarations'> & { replicas?: LuaList<string> }
  >('declare', request);
  const { replicas, ...state } = result;
  const declarations =
    replicas &&
    listOf(replicas)
      .map((json) => JSON.parse(json) as { id: string; startedAt: number; declaration: string })
      .sort((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))
      .map(({ declaration }) => declaration);
  return { ...state, declarations };
}
