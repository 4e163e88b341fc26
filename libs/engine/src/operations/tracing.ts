import { describeJob } from '#core';
import type { Enqueued, Grant, Report, RunRequest } from '#redis';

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
  const traceparent = (): string | undefined => {
    const carrier: Record<string, string> = {};
    propagation.inject(context.active(), carrier);
    return carrier.traceparent;
  };

  return {
    enqueue(requests, send): Promise<Enqueued[]> {
      const [first] = requests;
      const name = first && requests.length === 1 ? describeJob(first.template.work) : 'many';
      const options = { kind: SpanKind.PRODUCER, attributes: { 'messaging.system': 'cronledger' } };
      return tracer.startActiveSpan(`enqueue ${name}`, options, async (span) => {
        for (const { template } of requests) template.trace = traceparent();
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
      const parent = propagation.extract(ROOT_CONTEXT, { traceparent: grant.trace });
      return tracer.startActiveSpan(
        `run ${describeJob(grant.work)}`,
        { kind: SpanKind.CONSUMER, attributes },
        parent,
        async (span) => {
          const report = await run({ ...grant, trace: traceparent() });
          if (report.cause) span.setStatus({ code: SpanStatusCode.ERROR, message: report.cause });
          span.end();
          return report;
        },
      );
    },
  };
}
