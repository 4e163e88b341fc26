import type { RunReason, UpstreamState } from '#core';
import type { LuaList } from './lua-list.js';
import type { PastTick } from './schedules.js';

/** See UpstreamTick in gates/upstream.lua. */
export interface StoredUpstream {
  name: string;
  state?: UpstreamState;
  at?: number;
  id?: string;
  reason?: RunReason;
}

/** See commands/ask-upstream.lua. */
export interface TickQuestion {
  tick?: PastTick;
  runs: string[];
}

export interface UpstreamScripts {
  'ask-upstream': {
    input: { name: string; revision?: number; questions: TickQuestion[] };
    output: boolean;
  };
  'read-downstream': {
    input: { names: string[]; limit?: number };
    output: LuaList<LuaList<string>>;
  };
}
