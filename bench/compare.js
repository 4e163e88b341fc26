// cronledger beside BullMQ: node bench/compare.js [ROW...]. docs/benchmarks.md has the method.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'cronledger';
import { CONCURRENCY } from './contenders.js';
import { inLanes, percentile, timed, until } from './harness.js';
import { medians } from './trial.js';

function judge(what, value, bound, target) {
  const met = bound === 'at most' ? value <= target : value >= target;
  console.log(
    `${met ? 'met   ' : 'MISSED'} ${what}: ${Number(value.toPrecision(3))} (${bound} ${target})`,
  );
}

/** Many schedules due in one second. CPU is in microseconds a tick, from that second on. */
const burst =
  (count) =>
  async ({ register, start, server }, who) => {
    const [worker, producer] = [await start('worker', count), await start('producer')];
    const leadMs = { cronledger: 7000 + count * 0.9, schedulers: 2000 + count * 2, bare: 6000 }[
      who
    ];
    const at = Math.ceil((Date.now() + leadMs) / 1000) * 1000;
    await register(count, at);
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

const ROWS = {
  async burst() {
    const { cronledger, schedulers, bare } = await medians(
      ['cronledger', 'schedulers', 'bare'],
      burst(10_000),
    );
    judge('p99 of Job Schedulers over ours', schedulers.p99Ms / cronledger.p99Ms, 'at least', 4);
    judge('our p99 over bare BullMQ', cronledger.p99Ms / bare.p99Ms, 'at most', 1.4);
  },

  async scale() {
    const [few, many] = [
      await medians(['cronledger'], burst(10_000)),
      await medians(['cronledger'], burst(100_000)),
    ];
    const cpuOf = ({ cronledger: { redisCpu, workerCpu, producerCpu } }) =>
      redisCpu + workerCpu + producerCpu;
    judge(
      'p99 a tick, at 100,000 over 10,000',
      many.cronledger.p99Ms / 10 / few.cronledger.p99Ms,
      'at most',
      1.3,
    );
    judge('CPU a tick, likewise', cpuOf(many) / cpuOf(few), 'at most', 1.3);
  },

  async lone() {
    const { cronledger, schedulers } = await medians(
      ['cronledger', 'schedulers'],
      async ({ register, start }) => {
        const [worker] = [await start('worker', 22), await start('producer')];
        await register(1);
        // The first two find the processes cold.
        const lateness = (await worker.lateness).slice(2);
        return { medianMs: percentile(lateness, 0.5), p99Ms: percentile(lateness, 0.99) };
      },
    );
    judge(
      "one idle schedule's p99 over Job Schedulers'",
      cronledger.p99Ms / schedulers.p99Ms,
      'at most',
      0.5,
    );
  },

  async throughput() {
    const count = 20_000;
    const { cronledger, bare } = await medians(
      ['cronledger', 'bare'],
      async ({ enqueue, start, server }) => {
        const worker = await start('worker', count);
        const before = await worker.usage();
        const ms = await timed(() =>
          Promise.all([inLanes(count, CONCURRENCY, enqueue), worker.lateness]),
        );
        const [redis, after] = [await server(), await worker.usage()];
        return {
          perSecond: (1000 * count) / ms,
          redisCpu: (1000 * redis.cpuMs) / count,
          workerCpu: (1000 * (after.cpuMs - before.cpuMs)) / count,
        };
      },
    );
    judge('jobs a second over bare BullMQ', cronledger.perSecond / bare.perSecond, 'at least', 0.7);
  },

  async register() {
    const count = 10_000;
    const { cronledger, schedulers } = await medians(
      ['cronledger', 'schedulers'],
      async ({ register, server }) => {
        const [at, before] = [Date.now() + 3_600_000, await server()];
        const firstMs = await timed(() => register(count, at));
        const againMs = await timed(() => register(count, at));
        // Redis gives its buffers back once they are idle.
        await sleep(3000);
        return { firstMs, againMs, bytes: ((await server()).bytes - before.bytes) / count };
      },
    );
    judge('registering, times faster', schedulers.firstMs / cronledger.firstMs, 'at least', 3);
    judge(
      'applying unchanged, times faster',
      schedulers.againMs / cronledger.againMs,
      'at least',
      10,
    );
    judge('bytes for an idle schedule', cronledger.bytes, 'at most', 1000);
  },

  async history() {
    const [schedules, each] = [500, 20];
    const { cronledger } = await medians(
      ['cronledger'],
      async ({ register, start, server, raw }) => {
        await Promise.all([start('worker'), start('producer')]);
        await register(schedules);
        const kept = () => raw.zcard('cronledger:v1:{0}:runs:succeeded');
        const reading = async (least) => {
          await until(async () => (await kept()) >= least, 100);
          // Between two seconds' ticks.
          await sleep(1000 - ((Date.now() + 200) % 1000));
          return { runs: await kept(), ...(await server()) };
        };
        const [early, late] = [await reading(5 * schedules), await reading((5 + each) * schedules)];
        return { bytes: (late.bytes - early.bytes) / (late.runs - early.runs) };
      },
    );
    judge('bytes for a finished run', cronledger.bytes, 'at most', 500);
  },

  async idle() {
    const { cronledger } = await medians(['cronledger'], async ({ register, start, redis }) => {
      await register(100_000, Date.now() + 3_600_000);
      const producer = await start('producer');
      // V8 compacts its heap once, some 15 s after start-up.
      await sleep(30_000);
      const before = await producer.usage();
      await sleep(20_000);
      const after = await producer.usage();
      // What the dashboard asks for.
      const ledger = await connect({ redis });
      const overviewMs = await timed(() => ledger.overview());
      const pageMs = await timed(() => ledger.schedules.timeline({ after: 's5' }));
      const searchMs = await timed(() => ledger.schedules.timeline({ search: 'nothing' }));
      await ledger.close();
      return {
        percent: (after.cpuMs - before.cpuMs) / 200,
        megabytes: after.rss / 1e6,
        overviewMs,
        pageMs,
        searchMs,
      };
    });
    judge('producer with 100,000 idle schedules, % of a core', cronledger.percent, 'at most', 1);
    judge('and its MB', cronledger.megabytes, 'at most', 200);
  },
};

for (const row of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS)) {
  console.log(row);
  await ROWS[row]();
}
