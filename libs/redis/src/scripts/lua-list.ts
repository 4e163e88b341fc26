/** A list from a script. Lua has one empty table for lists and maps, and it arrives as `{}`. */
export type LuaList<Item> = Item[] | Record<string, never>;

export function listOf<Item>(list: LuaList<Item>): Item[] {
  return Array.isArray(list) ? list : [];
}

/** A whole number as text, which Lua's JSON writes several times faster than a number. */
export type Digits = `${number}`;
