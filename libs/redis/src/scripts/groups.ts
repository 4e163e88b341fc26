import type { LuaList } from './lua-list.js';
import type { Held } from './runs.js';

/** See GroupLimits in bullmq/queue.lua. */
export type EncodedLimits = Partial<
  Record<'concurrency' | 'max' | 'duration' | 'ordered' | 'weight', number>
>;

/** False removes a limit. */
export type EncodedChanges = Partial<Record<keyof EncodedLimits, number | false>>;

/** See lifecycle/group-view.lua. */
export interface GroupView {
  name: string;
  /** All its tasks that have no lease, including those that are `scheduled`. */
  backlog: number;
  scheduled: number;
  waitingSince?: number;
  running: number;
  limits: EncodedLimits;
  own?: EncodedLimits;
  reached?: Held['limit'];
  endsAt?: number;
}

export interface GroupScripts {
  'change-group': {
    input: { queue: string; name: string; limits?: EncodedChanges; paused?: boolean };
    output: GroupView;
  };
  'limit-groups': {
    input: { queue: string; limits?: EncodedChanges; cursor?: string };
    output: { limits?: EncodedLimits; cursor?: string };
  };
  'read-paused-groups': { input: { queue: string }; output: LuaList<string> };
  'read-groups': {
    input: { queue: string } & (
      { names: string[] } | { limit: number; after?: { name: string; backlog: number } }
    );
    output: LuaList<GroupView>;
  };
}
