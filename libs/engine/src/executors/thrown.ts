// Turns whatever was thrown into text. Any property may be a getter or a proxy's trap that throws.
import { inspect, types } from 'node:util';
import { MAX_ERROR_LENGTH } from './executor.js';

const CAUSED_BY = 'Caused by: ';
const MAX_SHOWN = 12;
const MAX_VISITED = 1000;
const STACK_NAME = /^[\w$]*(?: \[\w+\])?/;
const CREDENTIAL_KEY =
  /auth|bearer|cookie|credential|dsn|header|jwt|key|pass|pwd|secret|session|signature|token|ur[il]/i;

interface Parts {
  headline: string;
  /** Each begins with a line break. */
  frames: string;
}

/**
 * A value with its stack, and then each inner error after "Caused by: ". It never throws. To fit
 * an attempt's record, stacks are cut before messages are.
 */
export function describeThrown(thrown: unknown): string {
  const parts = partsOfAll(thrown);
  const separator = `\n${CAUSED_BY}`;
  const room = MAX_ERROR_LENGTH - separator.length * (parts.length - 1);
  const headlines = share(
    parts.map(({ headline }) => headline),
    room,
  );
  const frames = share(
    parts.map((part) => part.frames),
    room - headlines.join('').length,
  );
  return headlines.map((headline, index) => headline + (frames[index] ?? '')).join(separator);
}

/** The same without stacks, for a field of a log line. */
export function summarizeThrown(thrown: unknown): string {
  const headlines = partsOfAll(thrown).map(({ headline }) => headline);
  return share(headlines, MAX_ERROR_LENGTH).join('; caused by ');
}

/** The first line of each error in what `describeThrown` gave. */
export function firstLinesOf(description: string): string[] {
  return description.split(`\n${CAUSED_BY}`).map((part) => part.split('\n', 1)[0] ?? '');
}

/** Also for an error from another realm, as under Jest. */
export function isError(value: unknown): value is Error {
  return types.isNativeError(value) || (tolerate(() => value instanceof Error) ?? false);
}

/** Of too many, the first few and the last, which in a chain of causes is the root. */
function partsOfAll(thrown: unknown): Parts[] {
  const all = new Set([thrown]);
  // A set's iterator also visits what is added meanwhile.
  for (const value of all) {
    if (all.size < MAX_VISITED) for (const inner of innerOf(value)) all.add(inner);
  }
  const values = [...all];
  const leftOut = values.splice(MAX_SHOWN - 1, values.length - MAX_SHOWN).length;
  const parts = values.map((value) => partsOf(value, value !== thrown));
  const count = all.size < MAX_VISITED ? leftOut : 'many';
  if (leftOut > 0) parts.splice(-1, 0, { headline: `(${count} more)`, frames: '' });
  return parts;
}

/** What an error wraps, be it an Error or a plain object such as the body of an API's answer. */
function innerOf(value: unknown): unknown[] {
  if (tolerate(() => Array.isArray(value))) return membersOf(value);
  const error = read(value, 'error');
  // Of an object that is shown whole, it has been shown.
  const errorShown = typeof error !== 'object' && !isErrorLike(value);
  return [
    readOrCall(value, 'cause'),
    ...membersOf(readOrCall(value, 'errors')),
    errorShown ? undefined : error,
    read(value, 'name') === 'SuppressedError' ? read(value, 'suppressed') : undefined,
  ].filter((inner) => inner !== undefined && inner !== null);
}

/** A list, or a map of errors by field. */
function membersOf(errors: unknown): unknown[] {
  const members = tolerate((): unknown[] =>
    Array.isArray(errors)
      ? [...(errors as unknown[]).slice(0, MAX_VISITED)]
      : Object.values(errors as object).filter(isErrorLike),
  );
  return members ?? [];
}

/** VError and its like have `cause()` and `errors()`. */
function readOrCall(value: unknown, key: string): unknown {
  const member = read(value, key);
  if (typeof member !== 'function' || types.isAsyncFunction(member)) return member;
  return tolerate((): unknown => member.call(value));
}

function isErrorLike(value: unknown): boolean {
  return isError(value) || typeof read(value, 'message') === 'string';
}

// Not `inspect` for errors: clients hang requests on them, with their credentials.
function partsOf(value: unknown, inner: boolean): Parts {
  if (!(inner ? isErrorLike(value) : isError(value)))
    return { headline: show(tolerate(() => withoutCredentials(value)) ?? value), frames: '' };
  const [name, message, code, stack] = ['name', 'message', 'code', 'stack'].map((key) =>
    read(value, key),
  );
  const text = show(message ?? '');
  const title = [show(name ?? 'Error'), text].filter(Boolean).join(': ');
  const knownCode = typeof code === 'string' && !title.includes(code);
  return { headline: knownCode ? `${title} (${code})` : title, frames: framesOf(stack, text) };
}

/** A copy with those texts masked whose keys suggest a credential, if it has any. */
function withoutCredentials(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  const masks = Object.keys(value)
    .filter((key) => CREDENTIAL_KEY.test(key) && typeof read(value, key) === 'string')
    .map((key) => [key, '***'] as const);
  return masks.length > 0 ? { ...value, ...Object.fromEntries(masks) } : value;
}

/** A stack without the headline that V8 begins it with. Any other, such as Python's, is kept whole. */
function framesOf(stack: unknown, message: string): string {
  if (typeof stack !== 'string' || stack === '') return '';
  const headline = [STACK_NAME.exec(stack)?.[0], message].filter(Boolean).join(': ');
  return `${stack}\n`.startsWith(`${headline}\n`) ? stack.slice(headline.length) : `\n${stack}`;
}

/** Text as it is, and of anything else only the top level. It never throws. */
export function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return value;
  return tolerate(() => inspect(value, { depth })) ?? 'a value that cannot be shown';
}

/** Cuts the longest texts, so that together they fit. */
function share(texts: string[], room: number): string[] {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let left = room;
  for (const [index, length] of lengths.entries()) {
    const limit = Math.floor(left / (lengths.length - index));
    if (length > limit) return texts.map((text) => cut(text, limit));
    left -= length;
  }
  return texts;
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return limit > 1 ? `${text.slice(0, limit - 1)}…` : '';
}

function read(value: unknown, key: string): unknown {
  return tolerate(() => (Object(value) as Record<string, unknown>)[key]);
}

function tolerate<T>(get: () => T): T | undefined {
  try {
    return get();
  } catch {
    return undefined;
  }
}
