import { types } from 'node:util';
import { messageOf, quote } from '../errors.js';

export interface JsonRules {
  bytes: number;
  depth?: number;
  /** Names a value that must not be written. Its `toJSON` has been called. */
  refuse: (value: unknown) => string | undefined;
}

const LEFT_OUT = new Set(['undefined', 'function', 'symbol']);

/** Why a value was not written. */
export class JsonRefusal extends Error {
  constructor(
    readonly reason: 'size' | 'depth' | 'content',
    message: string = reason,
  ) {
    super(message);
  }
}

/** `JSON.stringify` that throws a `JsonRefusal` for what breaks the rules. */
export function toJson(root: unknown, rules: JsonRules): { json?: string; bytes: number } {
  const depths = new Map<unknown, number>();
  let leastBytes = 0;

  // Checked while it is written, so that a small structure that expands hugely is refused at once.
  function check(this: unknown, key: string, value: unknown): unknown {
    if (Array.isArray(this)) leastBytes++;
    else if (!LEFT_OUT.has(typeof value)) leastBytes += key.length + 1;
    if (typeof value === 'string') leastBytes += value.length;
    if (leastBytes > rules.bytes) throw new JsonRefusal('size');

    const lost = rules.refuse(value);
    if (lost) {
      const place = depths.has(this) ? ` (at ${quote(key)})` : '';
      throw new JsonRefusal('content', `JSON cannot hold ${lost}${place}`);
    }
    if (typeof value === 'object' && value !== null) {
      const depth = (depths.get(this) ?? 0) + 1;
      if (depth > (rules.depth ?? Infinity)) throw new JsonRefusal('depth');
      depths.set(value, depth);
    }
    return value;
  }

  try {
    const json = JSON.stringify(root, check) as string | undefined;
    const bytes = Buffer.byteLength(json ?? '');
    if (bytes > rules.bytes) throw new JsonRefusal('size');
    return { json, bytes };
  } catch (error) {
    if (error instanceof JsonRefusal) throw error;
    throw new JsonRefusal('content', messageOf(error).split('\n', 1)[0]);
  }
}

/** What a value is, if JSON would empty it, leave it out or write null for it. */
export function lostInJson(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  return emptiedInJson(value);
}

/** What an object is, if JSON would write it without what it holds. */
export function emptiedInJson(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;

  // By its tag and not by `instanceof`, as it may be from another realm.
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  // Their own fields, if any, are not what they hold.
  if (/^(?:Error|Map|Set)$/.test(tag) || value instanceof Error)
    return withArticle(tag === 'Object' ? 'Error' : tag);
  if (types.isTypedArray(value) || Object.keys(value).length > 0) return undefined;
  if (tag === 'Object' || namesItself(value))
    return hasPrivateGetter(value) ? 'an object with only private fields' : undefined;
  return /^(?:Number|String|Boolean|Arguments|Module)$/.test(tag) ? undefined : withArticle(tag);
}

/** A built-in's tag is a constant of its prototype. One that a program gives is a field or a getter. */
function namesItself(object: object | null): boolean {
  if (object === null) return false;
  const tag = Object.getOwnPropertyDescriptor(object, Symbol.toStringTag);
  return tag ? tag.writable !== false : namesItself(Object.getPrototypeOf(object) as object | null);
}

/** Nothing reflects private fields, but the source of a getter shows that it reads one. */
function hasPrivateGetter(object: object): boolean {
  const prototype = Object.getPrototypeOf(object) as object | null;
  if (prototype === null || prototype === Object.prototype) return false;
  const members: { get?: () => unknown }[] = Object.values(
    Object.getOwnPropertyDescriptors(prototype),
  );
  return members.some(({ get }) => String(get).includes('this.#')) || hasPrivateGetter(prototype);
}

function withArticle(name: string): string {
  return `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}`;
}
