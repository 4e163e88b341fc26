// A function cannot be sent to another process. So a worker's middleware runs in the worker, and
// its `next` makes the attempt in the handler's process.
import { NonRetryableError, RetryAfter } from '#core';
import type { Report } from '#redis';
import type { HandlerFunction } from '../handler.js';
import type { Executed, Execution } from './executor.js';
import { compose, type Middleware } from './middleware.js';

/** Makes an attempt in a handler's process, inside middleware that `callInline` runs. */
export async function runIsolatedWithin(
  middleware: readonly Middleware[],
  { stop }: Execution,
  inProcess: () => Promise<Report>,
  callInline: (handler: HandlerFunction) => Promise<Executed>,
): Promise<Executed> {
  const attempt: { report?: Promise<Report>; error?: Error; passedOn?: boolean } = {};
  const wrapped = compose(middleware, async (run) => {
    stop.throwIfOrdered();
    const report = await (attempt.report = inProcess());
    stop.throwIfOrdered();
    run.suspended = report.cause === 'Suspended';
    if (report.cause && !run.suspended) throw (attempt.error = errorOf(report));
    return report.result === undefined ? undefined : (JSON.parse(report.result) as unknown);
  });
  const outer = await callInline(async (run) => {
    try {
      return await wrapped(run);
    } catch (error) {
      attempt.passedOn = attempt.error !== undefined && error === attempt.error;
      throw error;
    }
  });
  // The process has a grace period, which may outlast the wait for an inline call.
  const inner = await attempt.report;
  if (!inner) return outer;
  const untouched = !inner.cause && !outer.cause && !outer.result && !outer.resultDropped;
  return attempt.passedOn || stop.cause || untouched || inner.cause === 'Suspended' ? inner : outer;
}

/** Only the text of an error, and what it asks for, leave a process. */
function errorOf({ error = '', action, wait }: Report): Error {
  if (wait) return new RetryAfter(wait.delayMs ?? new Date(wait.at ?? 0), { hold: wait.hold });
  const [message = ''] = error.split(/\n(?:\s+at |Caused by: )/, 1);
  const rebuilt = action === 'FailJob' ? new NonRetryableError(message) : new Error(message);
  return Object.assign(rebuilt, { stack: error });
}
