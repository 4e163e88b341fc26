import type { LuaList } from './lua-list.js';

/** How a run of an enqueue stands to its key; see model/key-owner.lua. */
export interface KeyStanding {
  away?: true;
  reservation?: string;
  ifHeld?: true;
}

/** A key that a partition cannot decide on yet. `index` counts from 1. */
export interface UndecidedKey {
  index: number;
  name: string;
  reservation?: string;
}

export interface KeyPointer {
  partition: number;
  version: string;
}

export interface KeyOwnerScripts {
  'claim-keys': {
    input: {
      token: string;
      claims: { name: string; partition?: number; lastsMs?: number; replaces?: string }[];
    };
    output: LuaList<true | 'held' | KeyPointer>;
  };
  'release-keys': { input: { names: string[] }; output: LuaList<boolean> };
  'take-due-pointers': { input: { limit: number }; output: LuaList<KeyPointer & { name: string }> };
}
