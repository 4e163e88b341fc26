import type { Digits, LuaList } from './lua-list.js';

/** See model/relay.lua. */
export interface Delivery {
  outbox: string;
  entries: string[];
  through: Digits;
}

export interface RelayScripts {
  relay: { input: object; output: { deliveries: LuaList<Delivery>; more: boolean } };
  deliver: { input: { from: number; entries: string[] }; output: undefined };
  'note-delivered': {
    input: Omit<Delivery, 'entries'> & { unreadable?: string };
    output: Delivery | undefined;
  };
}
