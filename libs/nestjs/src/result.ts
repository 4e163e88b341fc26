import { fromEvent, isObservable, lastValueFrom, map, takeUntil } from 'rxjs';
import type { RunContext } from '#engine';

/** What a handler or a filter has returned or, for an Observable, its last value. */
export function resultOf(returned: unknown, run: RunContext): unknown {
  if (!isObservable(returned)) return returned;
  const { signal } = run;
  signal.throwIfAborted();
  // Unsubscribing is how an Observable is told to stop.
  const stopped = fromEvent(signal, 'abort').pipe(
    map(() => {
      signal.throwIfAborted();
    }),
  );
  return lastValueFrom(returned.pipe(takeUntil(stopped)), { defaultValue: undefined });
}
