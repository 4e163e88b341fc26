// Turns whatever was thrown into text. Any property may be a getter or a proxy's trap that throws.
import { inspect, types } from 'node:util';
import { MAX_ERROR_LENGTH } from './executor.js';

const CAUSED_BY = 'Caused by: ';
const MAX_SHOWN = 12;
const MAX_VISITED = 1000;
const FIRST_FRAME = /\n\s+at /;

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
  const parts = values.map(partsOf);
  const count = all.size < MAX_VISITED ? leftOut : 'many';
  if (leftOut > 0) parts.splice(-1, 0, { headline: `(${count} more)`, frames: '' });
  return parts;
}

/** The cause, the members of an AggregateError, and both halves of a SuppressedError. */
function innerOf(value: unknown): unknown[] {
  const name = read(value, 'name');
  const errors = read(value, 'errors');
  const members = tolerate(() =>
    Array.isArray(errors) ? [...(errors as unknown[]).slice(0, MAX_VISITED)] : [],
  );
  return [
    read(value, 'cause'),
    ...(members ?? []).filter((member) => name === 'AggregateError' || isError(member)),
    ...(name === 'SuppressedError' ? [read(value, 'error'), read(value, 'suppressed')] : []),
  ].filter((inner) => inner !== undefined && inner !== null);
}

// Not `inspect` for errors: clients hang requests on them, with their credentials.
function partsOf(value: unknown): Parts {
  if (!isError(value)) return { headline: show(value), frames: '' };
  const [name, message, code, stack] = ['name', 'message', 'code', 'stack'].map((key) =>
    read(value, key),
  );
  const text = show(message ?? '');
  const title = [show(name ?? 'Error'), text].filter(Boolean).join(': ');
  const knownCode = typeof code === 'string' && !title.includes(code);
  return { headline: knownCode ? `${title} (${code})` : title, frames: framesOf(stack, text) };
}

/** A message may itself hold a stack, so the frames are those after it. */
function framesOf(stack: unknown, message: string): string {
  if (typeof stack !== 'string') return '';
  const at = stack.indexOf(message);
  const rest = at < 0 ? stack : stack.slice(at + message.length);
  const start = rest.search(FIRST_FRAME);
  return start < 0 ? '' : rest.slice(start);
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
