import { inspect } from 'node:util';
import { isNonRetryable, type JobWork, messageOf, validatePayload } from '#core';
import type { Report } from '#redis';
import type { Handler, HandlerFunction, RunContext, RunLog } from '../handler.js';
import { type Call, failure, type LogLevel, MAX_RESULT_BYTES } from './executor.js';

const MAX_PROGRESS_BYTES = 4 * 1024;

/** Checks the payload and calls the handler, in whichever process this is. Never rejects. */
export async function callHandler(
  handlers: Map<string, Handler>,
  work: JobWork,
  call: Call,
): Promise<Report> {
  const handler = handlers.get(work.job);
  // A new process reads the module again, and it may have changed since the worker did.
  if (!handler) return failure('Error', `the handlers' module no longer has "${work.job}"`);

  let payload: unknown;
  try {
    payload = await validatePayload(handler.job.schema, work.payload);
  } catch (error) {
    return failure('InvalidPayload', messageOf(error));
  }
  try {
    call.stop.throwIfOrdered();
    const result = await (handler.run as HandlerFunction)(contextOf(call, payload));
    const kept = toKeptJson('result', result, MAX_RESULT_BYTES, call);
    return kept === undefined && result !== undefined ? { resultDropped: true } : { result: kept };
  } catch (error) {
    const action = isNonRetryable(error) ? 'FailJob' : undefined;
    return { ...failure('Error', describeThrown(error)), action };
  }
}

function contextOf(call: Call, payload: unknown): RunContext {
  const { id, idempotencyKey, schedule, scheduledAt, lastSuccess, attempt, index } = call.grant;
  const context: Omit<RunContext, 'signal'> = {
    id,
    idempotencyKey,
    payload,
    schedule: schedule ?? null,
    scheduledAt: new Date(scheduledAt),
    lastSuccessfulScheduledAt: lastSuccess === undefined ? null : new Date(lastSuccess),
    attempt,
    index: index ?? null,

    log: logOf(call),
    progress(value): void {
      const json = toKeptJson('progress', value, MAX_PROGRESS_BYTES, call);
      if (json !== undefined) call.progress(json);
    },
  };
  return call.stop.lendSignal(context);
}

function logOf(call: Call): RunLog {
  // Either order, as people who know pino put the fields first.
  const at =
    (level: LogLevel) =>
    (...parts: unknown[]): void => {
      const fields = parts.find((part) => typeof part === 'object' && part !== null);
      const words = parts.filter((part) => part !== fields && part !== undefined);
      const message = words
        .map((word) => (typeof word === 'string' ? word : inspect(word)))
        .join(' ');
      call.log(
        level,
        message,
        fields ? plain(fields instanceof Error ? { error: fields } : fields) : undefined,
      );
    };
  return Object.assign(at('info'), {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
  });
}

/** Fields as JSON would carry them, so that they are the same under either isolation. */
function plain(fields: object): object {
  try {
    const json = JSON.stringify(fields, (_key, value: unknown) =>
      value instanceof Error || typeof value === 'bigint' ? String(value) : value,
    );
    return { ...(JSON.parse(json) as object) };
  } catch {
    return { fields: inspect(fields, { depth: 1 }) };
  }
}

/** A value that cannot be kept is dropped with a warning; the work itself was done. */
function toKeptJson(
  what: string,
  value: unknown,
  maxBytes: number,
  { log }: Call,
): string | undefined {
  try {
    const json = JSON.stringify(value) as string | undefined;
    if (json === undefined || Buffer.byteLength(json) <= maxBytes) return json;
    log('warn', `the ${what} is not kept, as it is over ${maxBytes / 1024} KiB of JSON`);
  } catch (error) {
    log('warn', `the ${what} is not kept, as it is not JSON`, { error: messageOf(error) });
  }
  return undefined;
}

// Not `inspect` for errors: clients hang requests on them, with their credentials.
function describeThrown(error: unknown): string {
  if (!(error instanceof Error))
    return typeof error === 'string' ? error : inspect(error, { depth: 0 });
  const { stack = '', message } = error;
  return stack.includes(message) && stack !== '' ? stack : `${message}\n${stack}`;
}
