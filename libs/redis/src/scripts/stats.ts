import type { LuaList } from './lua-list.js';

/** See model/stats.lua. */
export interface Tier {
  name: string;
  bucketMs: number;
  keepMs: number;
}

export interface StatsScripts {
  'list-stats': {
    input: { name?: string };
    output: { names: LuaList<string>; tiers: [Tier, ...Tier[]] };
  };
  'read-stats': {
    input: { names: string[]; tier: string; since: number };
    output: LuaList<string>[];
  };
}
