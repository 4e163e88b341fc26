// Hears of the errors that nothing in this process catches. One that would end the process still
// does, once the listeners have had a moment to report it.
import { SECOND } from '#core';
import { describeThrown } from '../executors/thrown.js';
import { SampledContext } from '../support/sampled-context.js';

interface Listener {
  /** `origin` is what `traceErrorsTo` was given for the code that threw, if that is known. */
  onError: (error: string, origin: unknown) => void;
  /** The error is ending the process, which waits briefly for this. */
  beforeExit: () => Promise<void>;
}

const MAX_EXIT_DELAY_MS = 3 * SECOND;

const listeners = new Set<Listener>();
const origins = new SampledContext<unknown>();

/** Returns the function that stops listening. */
export function onUncaughtError(listener: Listener): () => void {
  if (listeners.size === 0) subscribe('on');
  listeners.add(listener);
  followRejections();
  return () => {
    if (!listeners.delete(listener) || listeners.size > 0) return;
    subscribe('off');
    followRejections();
  };
}

/** Runs `work` so that an error from any of its timers, promises and callbacks names `origin`. */
export function traceErrorsTo<T>(origin: unknown, work: () => Promise<T>): Promise<T> {
  return origins.run(origin, work);
}

function subscribe(method: 'on' | 'off'): void {
  process[method]('uncaughtExceptionMonitor', monitor);
  process[method]('newListener', onListenersChanged);
  process[method]('removeListener', onListenersChanged);
}

function monitor(thrown: unknown): void {
  notify(thrown);
  const handled =
    process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback();
  if (!handled) delayExit(thrown);
}

/** Node looks for listeners after it has called the monitors, so ours need not be there before. */
function delayExit(thrown: unknown): void {
  const onEarlyExit = (): void => {
    console.error(thrown);
    process.exitCode = 1;
  };
  const rethrow = (): never => {
    // The application's monitors have seen this error already.
    process.removeAllListeners('uncaughtExceptionMonitor').removeAllListeners('uncaughtException');
    process.off('exit', onEarlyExit);
    throw thrown;
  };
  process.on('uncaughtException', () => undefined).on('exit', onEarlyExit);
  setTimeout(rethrow, MAX_EXIT_DELAY_MS);
  void Promise.allSettled([...listeners].map((listener) => listener.beforeExit())).then(() =>
    setImmediate(rethrow),
  );
}

function notify(thrown: unknown): void {
  const error = describeThrown(thrown);
  for (const listener of listeners) listener.onError(error, origins.value);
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
