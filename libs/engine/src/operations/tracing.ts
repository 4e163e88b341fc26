import { describeJob } from '#core';
import type { Enqueued, Grant, Report, RunRequest } from '#redis';
import { type Carrier, decodeTrace, encodeTrace } from './trace-context.js';

/** Where spans are made, if they are. */
export interface Tracing {
  enqueue: (requests: RunRequest[], send: () => Promise<Enqueued[]>) => Promise<Enqueued[]>;
  attempt: <Ended extends Report>(
    grant: Grant,
    run: (grant: Grant) => Promise<Ended>,
  ) => Promise<Ended>;
}

export const NO_TRACING: Tracing = {
  enqueue: (_requests, send) => send(),
  attempt: (grant, run) => run(grant.trace ? { ...grant, trace: undefined } : grant),
};

/** Uses whichever OpenTelemetry SDK the process has registered. */
export async function openTelemetry(): Promise<Tracing> {
  const { context, propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } =
    await import('@opentelemetry/api');
  const tracer = trace.getTracer('cronledger');
  const activeTrace = (): string | undefined => {
    const carrier: Carrier = {};
    propagation.inject(context.active(), carrier);
    return encodeTrace(carrier);
  };

  return {
    enqueue(requests, send): Promise<Enqueued[]> {
      const [first] = requests;
      const name = first && requests.length === 1 ? describeJob(first.template.work) : 'many';
      const options = { kind: SpanKind.PRODUCER, attributes: { 'messaging.system': 'cronledger' } };
      return tracer.startActiveSpan(`enqueue ${name}`, options, async (span) => {
        const encoded = activeTrace();
        for (const { template } of requests) template.trace = encoded;
        try {
          return await send();
        } catch (error) {
          span.setStatus({ code: SpanStatusCode.ERROR });
          throw error;
        } finally {
          span.end();
        }
      });
    },

    attempt<Ended extends Report>(
      grant: Grant,
      run: (grant: Grant) => Promise<Ended>,
    ): Promise<Ended> {
      const attributes = {
        'messaging.system': 'cronledger',
        'messaging.destination.name': grant.queue,
        'messaging.message.id': grant.id,
        'cronledger.schedule': grant.schedule,
        'cronledger.attempt': grant.attempt,
      };
      const parent = propagation.extract(ROOT_CONTEXT, decodeTrace(grant.trace));
      return tracer.startActiveSpan(
        `run ${describeJob(grant.work)}`,
        { kind: SpanKind.CONSUMER, attributes },
        parent,
        async (span) => {
          const report = await run({ ...grant, trace: activeTrace() });
          if (report.cause === 'RetryAfter') span.setAttribute('cronledger.retry_after', true);
          else if (report.cause === 'Suspended') span.setAttribute('cronledger.suspended', true);
          else if (report.cause)
            span.setStatus({ code: SpanStatusCode.ERROR, message: report.cause });
          span.end();
          return report;
        },
      );
    },
  };
}

/** Carries an attempt's trace on in a child process, with whichever SDK that has registered. */
export async function withinTrace<T>(encoded: string, run: () => Promise<T>): Promise<T> {
  const { context, propagation, ROOT_CONTEXT } = await import('@opentelemetry/api');
  return context.with(propagation.extract(ROOT_CONTEXT, decodeTrace(encoded)), run);
}

/** Exports the spans that the SDK is gathering into a batch. Never rejects. */
export async function flushSpans(): Promise<void> {
  const { trace } = await import('@opentelemetry/api');
  // The API has no word for it, but its provider stands in for the SDK's, which has.
  const provider = trace.getTracerProvider() as {
    getDelegate?: () => { forceFlush?: () => Promise<void> };
  };
  await provider
    .getDelegate?.()
    .forceFlush?.()
    .catch(() => undefined);
}
