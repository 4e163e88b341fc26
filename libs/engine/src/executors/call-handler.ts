import {
  checkPayload,
  emptiedInJson,
  isNonRetryable,
  type JobWork,
  JsonRefusal,
  payloadError,
  toJson,
  waitAskedBy,
} from '#core';
import type { Grant, Report } from '#redis';
import type { Handler, HandlerFunction, RunContext } from '../handler.js';
import type { ReceiveOptions } from '../steps/methods.js';
import { Steps } from '../steps/steps.js';
import { ON_SUSPEND, suspend, type Suspendable, untilSuspended } from '../steps/suspension.js';
import { type Call, failure, MAX_RESULT_BYTES } from './executor.js';
import { runLogOf } from './run-log.js';
import { describeThrown, summarizeThrown } from './thrown.js';

const MAX_PROGRESS_BYTES = 4 * 1024;

const NO_UPSTREAM = Object.freeze({});

/** Checks the payload and calls the handler, in whichever process this is. Never rejects. */
export async function callHandler(
  handlers: Map<string, Handler>,
  work: JobWork,
  call: Call,
): Promise<Report> {
  const handler = handlers.get(work.job);
  // A new process reads the module again, and it may have changed since the worker did.
  if (!handler) return failure('Error', `the handlers' module no longer has "${work.job}"`);

  const used: { steps?: Steps } = {};
  const report = await attempt(handler, work, call, used);
  if (!used.steps) return report;
  const { pass, fault } = used.steps;
  await pass.end();
  if (fault) return { ...failure('Error', describeThrown(fault)), action: 'FailJob', step: false };
  return pass.suspendedFor
    ? { cause: 'Suspended', waitsFor: pass.suspendedFor, step: false }
    : { step: false, ...report };
}

async function attempt(
  handler: Handler,
  work: JobWork,
  call: Call,
  used: { steps?: Steps },
): Promise<Report> {
  try {
    const { schema } = handler.job;
    const checked = schema ? await checkPayload(schema, work.payload) : undefined;
    if (checked?.issues) return failure('InvalidPayload', payloadError(checked.issues).message);
    const payload = checked ? checked.value : (work.payload ?? null);
    call.stop.throwIfOrdered();
    // Most handlers have no steps, so these are set up when the first is begun.
    const steps = (): Steps => (used.steps ??= new Steps(call, () => suspend(run)));
    const run = contextOf(call, work.job, payload, steps);
    const result = await untilSuspended(run, () => (handler.run as HandlerFunction)(run));
    const kept = toKeptJson('result', result, MAX_RESULT_BYTES, call);
    return kept === undefined && result !== undefined ? { resultDropped: true } : { result: kept };
  } catch (error) {
    const wait = waitAskedBy(error);
    if (wait) return { ...failure('RetryAfter', summarizeThrown(error)), wait };
    const action = isNonRetryable(error) ? 'FailJob' : undefined;
    const { name, error: thrown } = used.steps?.failed ?? {};
    const step = name !== undefined && thrown === error ? { step: name } : {};
    return { ...failure('Error', describeThrown(error)), action, ...step };
  }
}

function contextOf(call: Call, job: string, payload: unknown, steps: () => Steps): RunContext {
  const { id, idempotencyKey, schedule, scheduledAt, lastSuccess, attempt, index } = call.grant;
  const context: Omit<Suspendable, 'signal'> = {
    id,
    job,
    idempotencyKey,
    payload,
    schedule: schedule ?? null,
    group: call.grant.group ?? null,
    parent: call.grant.parent ?? null,
    scheduledAt: new Date(scheduledAt),
    lastSuccessfulScheduledAt: lastSuccess === undefined ? null : new Date(lastSuccess),
    upstream: upstreamOf(call.grant),
    attempt,
    index: index ?? null,
    suspended: false,
    [ON_SUSPEND]: [],

    step: (name, work) => steps().step(name, work) as never,
    sleep: (name, wait) => steps().sleep(name, wait) as never,
    receive: (names: unknown, options?: ReceiveOptions) => steps().receive(names, options) as never,
    children: (name, runs, options) => steps().children(name, runs, options) as never,
    log: runLogOf(call),
    progress(value): void {
      const json = toKeptJson('progress', value, MAX_PROGRESS_BYTES, call);
      if (json !== undefined) call.progress(json);
    },
  };
  return call.stop.lendSignal(context);
}

function upstreamOf({ upstreams, upstreamResults }: Grant): RunContext['upstream'] {
  if (!upstreams) return NO_UPSTREAM;
  const results = new Map(Object.entries(upstreamResults ?? {}));
  return Object.fromEntries(
    upstreams.map(({ name, id, at }) => [
      name,
      { id, scheduledAt: new Date(at), result: JSON.parse(results.get(name) ?? 'null') as unknown },
    ]),
  );
}

/** A value that cannot be kept is dropped with a warning; the work itself was done. */
function toKeptJson(what: string, value: unknown, bytes: number, call: Call): string | undefined {
  if (value === undefined) return undefined;
  try {
    return toJson(value, { bytes, refuse: emptiedInJson }).json;
  } catch (error) {
    const refusal = error instanceof JsonRefusal ? error : undefined;
    if (refusal?.reason === 'size')
      call.log('warn', `the ${what} is not kept, as it is over ${bytes / 1024} KiB of JSON`);
    else
      call.log('warn', `the ${what} is not kept, as it is not JSON`, { error: refusal?.message });
    return undefined;
  }
}
