import type { Damage } from '../damage.js';
import type { LuaList } from './lua-list.js';

/** See commands/repair.lua. */
export interface WalkPosition {
  keys: LuaList<{ name: string; cursor: string }>;
  cursor?: string;
}

export interface RepairScripts {
  overview: { output: { damage: LuaList<Damage>; full: boolean } };
  repair: {
    input: { position?: WalkPosition; dryRun?: boolean; again?: boolean } | { clear: true };
    output: { position?: WalkPosition; checked: number };
  };
  'set-aside': {
    input: { schedules: { name: string; definition?: string }[] };
    output: undefined;
  };
}
