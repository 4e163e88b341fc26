// cronledger beside its peers: node bench/compare.js [ROW...]. docs/reference/benchmarks.md has the method.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'cronledger';
import { CONCURRENCY } from './contenders.js';
import { inLanes, timed, until } from './harness.js';
import { roundTripMs, startProductionRedis } from './production.js';
import { judge, show } from './report.js';
import { medians } from './trial.js';
import { burst, loneTick, throughput } from './workloads.js';

const ROWS = {
  async burst() {
    const { cronledger, schedulers, bare } = await medians(
      ['cronledger', 'schedulers', 'bare'],
      burst(10_000, 'daily'),
    );
    judge('our p99 over bare BullMQ', cronledger.p99Ms / bare.p99Ms, 'at most', 1.5, 1.1);
    show('p99 of Job Schedulers over ours, daily rule', schedulers.p99Ms / cronledger.p99Ms);
    // What it costs Job Schedulers to find the next tick depends on the rule.
    const hourly = await medians(['cronledger', 'schedulers'], burst(10_000, 'hourly'));
    show(
      'p99 of Job Schedulers over ours, hourly rule',
      hourly.schedulers.p99Ms / hourly.cronledger.p99Ms,
    );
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
    const { cronledger, schedulers } = await medians(['cronledger', 'schedulers'], loneTick);
    judge(
      "one idle schedule's p99 over Job Schedulers'",
      cronledger.p99Ms / schedulers.p99Ms,
      'at most',
      0.5,
    );
  },

  async throughput() {
    const { cronledger, bare, bee } = await medians(
      ['cronledger', 'bare', 'bee'],
      throughput(20_000),
    );
    const overBare = cronledger.perSecond / bare.perSecond;
    judge('jobs a second over bare BullMQ', overBare, 'at least', 0.8, 1.2);
    show('jobs a second over bee-queue', cronledger.perSecond / bee.perSecond);
  },

  async production() {
    const { cronledger, bare, bee } = await medians(
      ['cronledger', 'bare', 'bee'],
      async (tools) => {
        const pingMs = await roundTripMs(tools.redis);
        return { ...(await throughput(20_000)(tools)), pingMs };
      },
      startProductionRedis,
    );
    show('jobs a second over bare BullMQ', cronledger.perSecond / bare.perSecond);
    show('jobs a second over bee-queue', cronledger.perSecond / bee.perSecond);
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
    show('applying unchanged, times faster', schedulers.againMs / cronledger.againMs);
    judge('bytes for an idle schedule', cronledger.bytes, 'at most', 1000);
  },

  async waiting() {
    const count = 20_000;
    const { cronledger, bare } = await medians(
      ['cronledger', 'bare'],
      async ({ enqueue, server }) => {
        const before = await server();
        await inLanes(count, CONCURRENCY, enqueue);
        // For the buffers, as above.
        await sleep(3000);
        return { bytes: ((await server()).bytes - before.bytes) / count };
      },
    );
    judge('bytes for a waiting run', cronledger.bytes, 'at most', 1200);
    show('and over bare BullMQ', cronledger.bytes / bare.bytes);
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
