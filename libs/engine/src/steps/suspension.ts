import type { RunContext } from '../handler.js';

/** Under this, a run's context keeps what to call as it suspends: one for each `untilSuspended` that is under way. */
export const ON_SUSPEND = Symbol.for('cronledger.onSuspend');

export type Suspendable = RunContext & { [ON_SUSPEND]?: (() => void)[] };

/**
 * Calls a handler. If that suspends, it never returns, and this resolves to undefined in its place, so that
 * middleware and interceptors around it can finish.
 */
export function untilSuspended(run: Suspendable, call: () => unknown): Promise<unknown> {
  const callers = run[ON_SUSPEND] ?? [];
  return new Promise((resolve, reject) => {
    const release = (): void => resolve(undefined);
    const leave = (): void => {
      if (callers.at(-1) === release) callers.pop();
    };
    callers.push(release);
    new Promise((called) => called(call())).finally(leave).then(resolve, reject);
  });
}

/** Lets the innermost caller of the handler go on. */
export function suspend(run: Suspendable): void {
  run.suspended = true;
  run[ON_SUSPEND]?.pop()?.();
}
