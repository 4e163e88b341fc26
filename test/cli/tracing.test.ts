import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

const pathOf = (name) => JSON.stringify(createRequire(import.meta.url).resolve(name));
const API = pathOf('@opentelemetry/api');
const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';

const FILES = {
  // Its batches would not be exported by themselves within the test.
  'otel.cjs': `
    const { appendFileSync } = require('node:fs');
    const { BatchSpanProcessor, NodeTracerProvider } = require(${pathOf('@opentelemetry/sdk-trace-node')});
    const exporter = {
      export(spans, done) {
        for (const span of spans) appendFileSync('spans', span.name + ' ' + span.parentSpanContext.spanId + '\\n');
        done({ code: 0 });
      },
    };
    const batches = new BatchSpanProcessor(exporter, { scheduledDelayMillis: 3_600_000 });
    new NodeTracerProvider({ spanProcessors: [batches] }).register();
  `,
  'handlers.cjs': `
    const { context, propagation, trace } = require(${API});
    module.exports = {
      work() {
        trace.getTracer('test').startSpan('query').end();
        const carrier = {};
        propagation.inject(context.active(), carrier);
        return carrier;
      },
    };
  `,
  'main.mjs': `
    import api from ${API};
    import { connect } from ${JSON.stringify(resolve('dist/libs/engine/src/public.js'))};

    const [redis, prefix] = process.argv.slice(2);
    const ledger = await connect({ redis, prefix, tracing: true });
    await ledger.startWorker({ handlers: 'handlers.cjs', allowCommands: true });
    const caller = api.propagation.extract(api.ROOT_CONTEXT, {
      traceparent: '00-${TRACE_ID}-00f067aa0ba902b7-01',
      tracestate: 'vendor=1',
      baggage: 'tenant=42',
    });
    const runs = ['inline', 'process'].map((isolation) => ({ job: 'work', isolation }));
    await api.context.with(caller, () => ledger.enqueueMany(runs));
  `,
};

test('a trace reaches inline and isolated handlers whole, and their spans are linked', async () => {
  const world = await createWorld();
  const cwd = scratchFolder(FILES);
  const args = ['--require', './otel.cjs', 'main.mjs', world.redis, world.prefix];
  startNode(args, { cwd, env: { BAGGAGE: 'stale=1' } });

  await expect.poll(() => world.runs(undefined, 'succeeded')).toHaveLength(2);
  const results = (await world.runs()).map(({ result }) => result);
  const traceparent = expect.stringContaining(TRACE_ID);
  expect(results).toEqual(
    Array(2).fill({ traceparent, tracestate: 'vendor=1', baggage: 'tenant=42' }),
  );

  const spans = join(cwd, 'spans');
  const parents = results.map((result) => `query ${result.traceparent.split('-')[2]}\n`);
  await expect.poll(() => existsSync(spans) && readFileSync(spans, 'utf8')).toBeOneOf(parents);

  // A command's run begins a trace of its own.
  await world.ledger.schedules.apply(
    {},
    { jobs: { a: { command: 'echo $TRACEPARENT $BAGGAGE' } } },
  );
  const [{ id }] = await world.runs('a');
  await world.reaches(id, { state: 'succeeded' });
  expect(await world.output(id)).toEqual([expect.stringMatching(/^00-\w{32}-\w{16}-01$/)]);
});
