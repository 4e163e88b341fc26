import { messageOf, quote } from '../errors.js';

export interface JsonLimits {
  bytes: number;
  depth?: number;
}

/** Why a value was not written. */
export class JsonRefusal extends Error {
  constructor(
    readonly reason: 'size' | 'depth' | 'content',
    message: string = reason,
  ) {
    super(message);
  }
}

/** `JSON.stringify` that throws a `JsonRefusal` where that would lose something, or pass a limit. */
export function toJson(root: unknown, limits: JsonLimits): { json: string; bytes: number } {
  const depths = new Map<unknown, number>();
  let leastBytes = 0;

  // Checked while it is written, so that a small structure that expands hugely is refused at once.
  function check(this: Record<string, unknown>, key: string, value: unknown): unknown {
    if (Array.isArray(this)) leastBytes++;
    else if (value !== undefined) leastBytes += key.length + 1;
    if (typeof value === 'string') leastBytes += value.length;
    if (leastBytes > limits.bytes) throw new JsonRefusal('size');

    const lost = lostInJson(value === null ? this[key] : value);
    if (lost) {
      const place = depths.has(this) ? ` (at ${quote(key)})` : '';
      throw new JsonRefusal('content', `JSON cannot hold ${lost}${place}`);
    }
    if (typeof value === 'object' && value !== null) {
      const depth = (depths.get(this) ?? 0) + 1;
      if (depth > (limits.depth ?? Infinity)) throw new JsonRefusal('depth');
      depths.set(value, depth);
    }
    return value;
  }

  try {
    const json = (JSON.stringify(root, check) as string | undefined) ?? 'null';
    const bytes = Buffer.byteLength(json);
    if (bytes > limits.bytes) throw new JsonRefusal('size');
    return { json, bytes };
  } catch (error) {
    if (error instanceof JsonRefusal) throw error;
    throw new JsonRefusal('content', messageOf(error).split('\n', 1)[0]);
  }
}

/** What a value is, if JSON would empty it or make something else of it. Its `toJSON` has been called. */
export function lostInJson(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;

  // By its tag and not by `instanceof`, as it may be from another realm.
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (tag === 'Date') return 'an invalid date';
  if (/^(?:Number|String|Boolean)$/.test(tag)) return lostInJson(value.valueOf());
  // Their own fields, if any, are not what they hold.
  if (/^(?:Error|Map|Set)$/.test(tag) || value instanceof Error || ArrayBuffer.isView(value))
    return withArticle(tag === 'Object' ? 'Error' : tag);
  if (Object.keys(value).length > 0) return undefined;
  if (tag !== 'Object') return withArticle(tag);
  return hidesState(value) ? 'an object with only private, inherited or symbol fields' : undefined;
}

/** For an object without fields. An instance of a class that only declares some is merely empty. */
function hidesState(object: object): boolean {
  let level: object | null = object;
  while (level && (level === object || Object.getPrototypeOf(level) !== null)) {
    if (Reflect.ownKeys(level).some((key) => key !== 'constructor')) return true;
    level = Object.getPrototypeOf(level) as object | null;
  }
  return false;
}

function withArticle(name: string): string {
  return `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}`;
}
