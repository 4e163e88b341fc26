// The workloads that more than one row measures.
import { setTimeout as sleep } from 'node:timers/promises';
import { CONCURRENCY } from './contenders.js';
import { inLanes, percentile, timed } from './harness.js';

/** Many schedules due in one second. CPU is in microseconds a tick, from that second on. */
export const burst =
  (count, period) =>
  async ({ register, start, server }, who) => {
    const [worker, producer] = [await start('worker', count), await start('producer')];
    const leadMs = { cronledger: 7000 + count * 0.9, schedulers: 2000 + count * 2, bare: 6000 }[
      who
    ];
    const at = Math.ceil((Date.now() + leadMs) / 1000) * 1000;
    await register(count, at, period);
    if (Date.now() > at - 1000) throw new Error(`${who} was not ready in time`);
    await sleep(at - Date.now() - 50);
    const cpu = () => Promise.all([server(), worker.usage(), producer.usage()]);
    const before = await cpu();
    const p99Ms = percentile(await worker.lateness, 0.99);
    const [redisCpu, workerCpu, producerCpu] = (await cpu()).map(
      ({ cpuMs }, index) => (1000 * (cpuMs - before[index].cpuMs)) / count,
    );
    return { p99Ms, redisCpu, workerCpu, producerCpu };
  };

/**
 * Enqueues from this process, until the last handler starts. CPU is in microseconds a run.
 * The runs go round so many `groups`. With `backlog`, all are enqueued before the worker starts.
 */
export const throughput =
  (count, { groups, backlog } = {}) =>
  async ({ enqueue, start, server }) => {
    const enqueueAll = () =>
      inLanes(count, CONCURRENCY, (n) => enqueue(n, groups && `g${n % groups}`));
    const clientBefore = process.cpuUsage();
    const enqueueMs = backlog ? await timed(enqueueAll) : 0;
    const worker = await start('worker', count);
    const before = await worker.usage();
    const ms = await timed(() => Promise.all([backlog || enqueueAll(), worker.lateness]));
    const client = process.cpuUsage(clientBefore);
    const [redis, after] = [await server(), await worker.usage()];
    return {
      perSecond: (1000 * count) / (enqueueMs + ms),
      redisCpu: (1000 * redis.cpuMs) / count,
      workerCpu: (1000 * (after.cpuMs - before.cpuMs)) / count,
      clientCpu: (client.user + client.system) / count,
    };
  };

/** The lateness of one schedule that ticks every second. */
export async function loneTick({ register, start }) {
  const [worker] = [await start('worker', 22), await start('producer')];
  await register(1);
  // The first two find the processes cold.
  const lateness = (await worker.lateness).slice(2);
  return { medianMs: percentile(lateness, 0.5), p99Ms: percentile(lateness, 0.99) };
}

/** What Redis, a worker and a producer use while nothing can start, in percent of a core. */
export async function idleCpu({ server }, ...parts) {
  const cpuMs = async () =>
    (await Promise.all([server(), ...parts.map(({ usage }) => usage())])).map((one) => one.cpuMs);
  await sleep(20_000);
  // The median of several spans, as V8 compacts each heap once, some time after its last work.
  const spans = [];
  for (let before = await cpuMs(); spans.length < 7;) {
    await sleep(3000);
    const after = await cpuMs();
    spans.push(after.map((ms, at) => (ms - before[at]) / 30));
    before = after;
  }
  const [redis, worker, producer] = [0, 1, 2].map((at) =>
    percentile(
      spans.map((span) => span[at]),
      0.5,
    ),
  );
  return { percent: redis + worker + producer, redis, worker, producer };
}
