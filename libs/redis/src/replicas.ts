import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type { InputOf } from './scripts/scripts.js';

export interface Replicas {
  version: string;
  startedAt?: number;
  joined: boolean;
  /** Those of the live replicas, the earliest started first. Absent if the version is the known one. */
  declarations: string[] | undefined;
}

export async function declare(
  partition: Partition,
  request: InputOf<'declare'>,
): Promise<Replicas> {
  const { result } = await partition.call('declare', request);
  const { replicas, ...state } = result;
  const declarations =
    replicas &&
    listOf(replicas)
      .map((json) => JSON.parse(json) as { id: string; startedAt: number; declaration: string })
      .sort((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))
      .map(({ declaration }) => declaration);
  return { ...state, declarations };
}
