import { inspect } from 'node:util';
import { type JobWork, messageOf, SECOND, validatePayload } from '#core';
import type { Report } from '#redis';
import type { Handler, HandlerFunction } from '../handler.js';
import { toStoredJson } from '../support/stored-json.js';
import { type Execution, failure } from './executor.js';

// A function cannot be killed, so one that ignores its signal is given up on after this long.
const UNWIND_MS = SECOND;

const MAX_RESULT_BYTES = 64 * 1024;

/** Calls a handler in the worker's own process. */
export function runInline(handler: Handler, work: JobWork, execution: Execution): Promise<Report> {
  return new Promise((resolve) => {
    const giveUp = (): void => {
      resolve(failure('Error', 'the handler ignored its signal'));
    };
    let timer: NodeJS.Timeout | undefined;
    execution.stop.addEventListener('abort', () => (timer = setTimeout(giveUp, UNWIND_MS)));
    execution.kill.addEventListener('abort', giveUp);
    void call(handler, work, execution).then((report) => {
      clearTimeout(timer);
      resolve(report);
    });
  });
}

async function call(handler: Handler, work: JobWork, execution: Execution): Promise<Report> {
  const { grant, stop, log, progress } = execution;
  let payload: unknown;
  try {
    payload = await validatePayload(handler.job.schema, work.payload);
  } catch (error) {
    return failure('InvalidPayload', messageOf(error));
  }

  try {
    stop.throwIfAborted();
    const result = await (handler.run as HandlerFunction)({
      id: grant.id,
      idempotencyKey: grant.id,
      payload,
      schedule: grant.schedule ?? null,
      scheduledAt: new Date(grant.scheduledAt),
      lastSuccessfulScheduledAt:
        grant.lastSuccess === undefined ? null : new Date(grant.lastSuccess),
      attempt: grant.attempt,
      index: null,
      signal: stop,
      log,
      progress,
    });
    return { result: toStoredJson('result', result, MAX_RESULT_BYTES, log) };
  } catch (error) {
    return failure('Error', describeThrown(error));
  }
}

// Not `inspect` for errors: clients hang requests on them, with their credentials.
function describeThrown(error: unknown): string {
  if (!(error instanceof Error))
    return typeof error === 'string' ? error : inspect(error, { depth: 0 });
  const { stack = '', message } = error;
  return stack.includes(message) && stack !== '' ? stack : `${message}\n${stack}`;
}
