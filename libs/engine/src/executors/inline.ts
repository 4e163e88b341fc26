import { type JobWork, SECOND } from '#core';
import type { Report } from '#redis';
import type { Handler } from '../handler.js';
import { callHandler } from './call-handler.js';
import { type Execution, failure } from './executor.js';

// A function cannot be killed, so one that ignores its signal is given up on after this long.
const UNWIND_MS = SECOND;

/** Calls a handler in the worker's own process. */
export function runInline(
  work: JobWork,
  execution: Execution,
  handlers: Map<string, Handler>,
): Promise<Report> {
  return new Promise((resolve) => {
    const giveUp = (): void => resolve(failure('Error', 'the handler ignored its signal'));
    let timer: NodeJS.Timeout | undefined;
    execution.stop.onOrder((cause) => {
      // A replacement is promised to start only once this one is gone, so it has its whole grace.
      if (cause !== 'Replaced') timer = setTimeout(giveUp, UNWIND_MS);
    });
    execution.kill.onOrder(giveUp);
    void callHandler(handlers, work, execution).then((report) => {
      clearTimeout(timer);
      resolve(report);
    });
  });
}
