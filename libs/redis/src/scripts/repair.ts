import type { LuaList } from './lua-list.js';

/** See commands/repair.lua. */
export interface WalkPosition {
  keys: LuaList<{ name: string; cursor: string }>;
  cursor?: string;
}

/** See model/stalls.lua. */
export interface StalledFromLua {
  count: number;
  first: LuaList<{ schedule: string; until: number }>;
}

export interface RepairScripts {
  rewind: {
    input: { name: string } & ({ dryRun: true } | { by: string; succeeded?: number[] });
    output: { stretches?: LuaList<number> } | false;
  };
  repair: {
    input: { position?: WalkPosition; dryRun?: boolean; again?: boolean } | { clear: true };
    output: { position?: WalkPosition; checked: number };
  };
  'set-aside': {
    input: { names: string[] };
    output: undefined;
  };
}
