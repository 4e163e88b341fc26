// Hears of the errors that nothing in this process catches, without changing what the process does
// about them.
import { AsyncLocalStorage } from 'node:async_hooks';
import { describeThrown } from '../executors/thrown.js';

/** `origin` is what `traceErrorsTo` was given for the code that threw, if that is known. */
type Listener = (error: string, origin: unknown) => void;

const listeners = new Set<Listener>();
const origins = new AsyncLocalStorage<unknown>();

/** Returns the function that stops listening. */
export function onUncaughtError(listener: Listener): () => void {
  if (listeners.size === 0) subscribe('on');
  listeners.add(listener);
  followRejections();
  return () => {
    if (!listeners.delete(listener) || listeners.size > 0) return;
    subscribe('off');
    followRejections();
    origins.disable();
  };
}

/** Runs `work` so that an error from any of its timers, promises and callbacks names `origin`. */
export function traceErrorsTo<T>(origin: unknown, work: () => T): T {
  // This slows every promise a little, and is of no use in a process that such an error ends at once.
  const survives =
    process.listenerCount('uncaughtException') + process.listenerCount('unhandledRejection') > 0;
  return survives ? origins.run(origin, work) : work();
}

function subscribe(method: 'on' | 'off'): void {
  process[method]('uncaughtExceptionMonitor', notify);
  process[method]('newListener', onListenersChanged);
  process[method]('removeListener', onListenersChanged);
}

function notify(thrown: unknown): void {
  const error = describeThrown(thrown);
  for (const listener of listeners) listener(error, origins.getStore());
}

function onListenersChanged(event: string | symbol): void {
  if (event === 'unhandledRejection') queueMicrotask(followRejections);
}

/**
 * A rejection that the application listens for never reaches the monitor. Ours listens only beside
 * the application's, as alone it would keep a rejection from ending the process.
 */
function followRejections(): void {
  const present = process.listeners('unhandledRejection');
  const wanted = listeners.size > 0 && present.some((listener) => listener !== notify);
  if (!wanted) process.off('unhandledRejection', notify);
  else if (!present.includes(notify)) process.prependListener('unhandledRejection', notify);
}
