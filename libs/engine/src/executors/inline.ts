import { type JobWork, SECOND, type StopCause } from '#core';
import type { Handler } from '../handler.js';
import { callHandler } from './call-handler.js';
import { type Executed, type Execution, failure } from './executor.js';
import type { Overruns } from './overruns.js';

// A function cannot be killed, so one that ignores its signal is given up on after this long.
const UNWIND_MS = SECOND;

/** Calls a handler in the worker's own process. */
export function runInline(
  work: JobWork,
  execution: Execution,
  handlers: Map<string, Handler>,
  overruns?: Overruns,
): Promise<Executed> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    let onReturn: (() => void) | undefined;
    let returned = false;
    const call = callHandler(handlers, work, execution);
    const giveUp = (): void =>
      resolve({ ...failure('Error', 'the handler ignored its signal'), returned: call });
    const overrun = (cause: StopCause): void => {
      onReturn = overruns?.add(execution.grant, work.job, cause);
      giveUp();
    };
    // With no grace period the attempt ends at once, but its handler still gets time to unwind.
    const unwind = (cause: StopCause): void => {
      if (!returned) timer ??= setTimeout(overrun, UNWIND_MS, cause).unref();
    };
    execution.stop.onOrder((cause) => {
      // A replacement is promised to start only once this one is gone, so it has its whole grace.
      if (cause !== 'Replaced') unwind(cause);
    });
    execution.kill.onOrder((cause) => {
      unwind(cause);
      giveUp();
    });
    void call.then((report) => {
      returned = true;
      clearTimeout(timer);
      onReturn?.();
      resolve(report);
    });
  });
}
