// zod starts asynchronous checks and, once one throws, never awaits the rest. Their rejections would
// end the process. A listener for `unhandledRejection` could not keep them from the application's
// own, so the promises are given a handler as they are made.
import { promiseHooks } from 'node:v8';

interface Call {
  /** How many of its promises have not settled. */
  pending: number;
  failed: boolean;
}

// The kinds of zod's schemas and checks that may call the user's asynchronous code.
const OPEN_ENDED = new Set<unknown>(['custom', 'transform', 'pipe', 'lazy', 'promise']);

const verdicts = new WeakMap<object, boolean>();
const calls = new Set<Call>();
const owners = new WeakMap<Promise<unknown>, Call>();
const fresh: [Promise<unknown>, Call][] = [];
let current: Call | undefined;
let stopHooks: (() => void) | undefined;

/** Following promises costs ten times a simple check, so a schema of zod's own checks alone is spared. */
export function mayOrphan(schema: object): boolean {
  let verdict = verdicts.get(schema);
  if (verdict === undefined) {
    verdict = !('_zod' in schema) || isOpenEnded(schema, new Set());
    verdicts.set(schema, verdict);
  }
  return verdict;
}

function isOpenEnded(part: unknown, seen: Set<unknown>): boolean {
  if (typeof part !== 'object' || part === null || seen.has(part)) return false;
  seen.add(part);
  const { _zod } = part as { _zod?: { def: object } };
  const fields = (_zod?.def ?? part) as Record<string, unknown>;
  if (OPEN_ENDED.has(fields.type) || OPEN_ENDED.has(fields.check)) return true;
  // Reading a default would call the user's function for it.
  const keys = Object.keys(fields).filter((key) => !_zod || key !== 'defaultValue');
  return keys.some((key) => isOpenEnded(fields[key], seen));
}

/** Awaits `work`. No promise that it makes, then or in a continuation, counts as an unhandled rejection. */
export async function ignoringOrphans<T>(work: () => T | Promise<T>): Promise<T> {
  if (calls.size === 0) stopHooks = promiseHooks.createHook({ init, before, after }) as () => void;
  const call = { pending: 0, failed: false };
  calls.add(call);
  try {
    return await follow(call, work);
  } catch (error) {
    call.failed = true;
    throw error;
  } finally {
    // What a failed call has left running may yet make more promises.
    if (!call.failed || call.pending === 0) release(call);
  }
}

function release(call: Call): void {
  if (calls.delete(call) && calls.size === 0) stopHooks?.();
}

function follow<T>(call: Call, work: () => T): T {
  const outer = current;
  current = call;
  try {
    return work();
  } finally {
    after();
    current = outer;
  }
}

function init(promise: Promise<unknown>): void {
  if (!current || !calls.has(current)) return;
  owners.set(promise, current);
  // `then` would call the constructor of a subclass, which may do anything.
  if (Object.getPrototypeOf(promise) === Promise.prototype) fresh.push([promise, current]);
}

function before(promise: Promise<unknown>): void {
  current = owners.get(promise);
}

function after(): void {
  current = undefined;
  if (fresh.length === 0) return;
  for (const [promise, call] of fresh.splice(0)) {
    const onSettled = (): void => {
      if (--call.pending === 0 && call.failed) release(call);
    };
    call.pending++;
    promise.then(onSettled, onSettled);
  }
}
