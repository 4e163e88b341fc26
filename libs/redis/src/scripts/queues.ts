import type { WaitReason } from '#core';
import type { EncodedLimits } from './groups.js';
import type { LuaList } from './lua-list.js';

/** One queue of one partition. See lifecycle/queue-load.lua, and `QueueStatus` for the fields. */
export interface QueueLoad {
  name: string;
  waiting: number;
  held: number;
  running: number;
  later: number;
  /** When the longest wait began. */
  oldest?: number;
  paused: boolean;
  limitedUntil?: number;
  concurrency?: number;
  rateLimit?: { max: number; duration: number };
  perGroup?: EncodedLimits;
  groups: number;
  pausedGroups: { count: number; first: LuaList<{ name: string; since: number }> };
  unserved: LuaList<{ needs: string; reason: WaitReason; count: number }>;
}

export interface QueueScripts {
  'change-queue': { input: { queue: string; paused?: boolean }; output: boolean };
  'describe-queues': { input: { names: string[] }; output: LuaList<QueueLoad> };
  'read-queues': { input: { limit: number }; output: LuaList<string> };
  'limit-queues': { input: { token: string; wanted: Record<string, number> }; output: undefined };
}
