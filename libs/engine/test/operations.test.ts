import { trace } from '@opentelemetry/api';
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node';
import { describe, expect, test } from 'vitest';
import { openLedger } from '#engine';
import { fail } from '../../../test/support/handlers.js';
import { ownRedis } from '../../../test/support/own-redis.js';
import { createWorld } from '../../../test/support/world.js';

describe('doctor', () => {
  const diagnostics = async (ledger) =>
    (await ledger.doctor()).filter(({ level }) => level !== 'ok');

  test('finds nothing wrong with a sound deployment', async () => {
    const server = await ownRedis({ appendfsync: 'always' });
    await server.start();
    const world = await createWorld({ redis: server.url });
    await world.ledger.schedules.apply({
      a: { every: '1h', job: 'work', activeDeadlineSeconds: 60 },
    });
    await world.ledger.startProducer();
    await world.startWorker();
    await expect.poll(() => diagnostics(world.ledger)).toEqual([]);
    expect(await world.ledger.doctor()).toContainEqual(
      expect.objectContaining({
        check: 'workers',
        message: expect.stringContaining(`zone data ${process.versions.tz}`),
      }),
    );
  });

  test('names each fault, with what to do', async () => {
    const server = await ownRedis({ appendonly: 'no', 'maxmemory-policy': 'allkeys-lru' });
    await server.start();
    const world = await createWorld({ redis: server.url, startAt: '2020-01-01' });
    await world.ledger.schedules.apply({ a: { every: '1h', job: 'orphan' } });
    world.travel(2 * 3_600_000);
    await world.startWorker();
    const finding = (level, check, message) => ({
      level,
      check,
      message: expect.stringMatching(message),
      fix: expect.stringMatching(/\w/),
    });
    await expect
      .poll(() => diagnostics(world.ledger))
      .toEqual([
        finding('problem', 'eviction', /allkeys-lru/),
        finding('warning', 'persistence', /no append-only file/),
        finding('problem', 'clocks', /this process is \d+ s ahead/),
        finding('problem', 'clocks', /ahead of Redis's/),
        finding('problem', 'producers', /no producer/),
        finding('problem', 'overdue', /1 schedule overdue: "a"/),
        finding('problem', 'handlers', /handler for "orphan", for "a"/),
        finding('warning', 'deadlines', /would block "a" for ever/),
      ]);
  });
});

test('metrics count runs and read the ledger, with few series whatever is named', async () => {
  const world = await createWorld({ startAt: '2027-01-04T08:30:00Z' });
  const { ledger } = world;
  const metrics = await ledger.startMetrics();
  const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
  const windows = { day: { start: '0 8 * * *', end: '0 20 * * *', desiredReplicas: 4 } };
  await ledger.schedules.apply(
    Object.fromEntries(many(300, (n) => [`tenant${n}`, { every: '1h', job: 'work' }])),
    { windows },
  );
  const handlers = { work: fail, ...Object.fromEntries(many(150, (n) => [`job${n}`, () => {}])) };
  await ledger.enqueue('work', null, { backoffLimit: 0, at: '2027-01-04T08:29' });
  await ledger.enqueue('work', null, { queue: 'idle' });
  const runs = await ledger.enqueueMany(many(150, (n) => ({ job: `job${n}` })));
  await ledger.startWorker({ handlers });
  await Promise.all(runs.map(({ id }) => ledger.runs.result(id)));
  world.travel(7_200_000);

  const text = await metrics.text();
  for (const line of [
    'run_outcomes_total{queue="default",job_name="work",state="failed",reason="BackoffLimitExceeded"} 1',
    'run_lateness_seconds_bucket{le="60",queue="default",job_name="work"} 0',
    'run_lateness_seconds_bucket{le="300",queue="default",job_name="work"} 1',
    'run_duration_seconds_count{queue="default",job_name="(other)"} 51',
    'schedules_overdue 300',
    'failing 1',
    'queue_depth{queue="idle"} 1',
    'queue_unserved{queue="idle"} 1',
    'window_desired_replicas{window="day"} 4',
    'redis_up 1',
  ])
    expect(text).toContain(`\ncronledger_${line}\n`);
  expect(text).toMatch(/queue_age_seconds\{queue="idle"\} 72\d\d/);
  expect(text).not.toContain('tenant');
});

test('a trace runs from enqueue into the handler', async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  const world = await createWorld();
  const traced = () => world.open((options) => openLedger({ ...options, tracing: true }));
  const tracer = trace.getTracer('test');
  await world.startWorker({ on: await traced(), then: () => tracer.startSpan('query').end() });
  await world.ledger.runs.result((await (await traced()).enqueue('work')).id);

  const spans = exporter.getFinishedSpans();
  const parentOf = ({ parentSpanContext }) =>
    spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId)?.name;
  expect(Object.fromEntries(spans.map((span) => [span.name, parentOf(span)]))).toEqual({
    'enqueue work': undefined,
    'run work': 'enqueue work',
    query: 'run work',
  });
});
