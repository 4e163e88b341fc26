// What steps, waits and children cost: node bench/pipelines.js [ROW...]. docs/reference/benchmarks.md has the method.
import { setTimeout as sleep } from 'node:timers/promises';
import { CONCURRENCY } from './contenders.js';
import { inLanes, percentile, range, timed, until } from './harness.js';
import { judge, show } from './report.js';
import { medians } from './trial.js';
import { idleCpu, loneTick, throughput } from './workloads.js';

const WAKES = 100;
const BETWEEN_WAKES_MS = 50;

/** Resolves when the workers have taken all that is due. */
const drained = (ledger) =>
  until(
    async () => (await ledger.queues.list()).every((one) => one.waiting + one.running === 0),
    200,
  );

const WAKE_UPS = {
  async sleep({ ledger }) {
    const first = Date.now() + 2000;
    for (const n of range(WAKES))
      await ledger.enqueue('sleeper', { at: first + n * BETWEEN_WAKES_MS });
  },
  async message({ ledger }) {
    const runs = await ledger.enqueueMany(range(WAKES).map(() => ({ job: 'receiver' })));
    await drained(ledger);
    for (const { id } of runs) {
      await ledger.runs.send(id, 'now', Date.now());
      await sleep(BETWEEN_WAKES_MS);
    }
  },
};

const ROWS = {
  async step() {
    const [runs, stepsEach] = [400, 50];
    const count = runs * stepsEach;
    const found = await medians(['cronledger', 'cronledger steps'], async (tools, who) => {
      if (who === 'cronledger') return throughput(count)(tools);
      const worker = await tools.start('worker', runs);
      const enqueueAll = () =>
        inLanes(runs, CONCURRENCY, () => tools.ledger.enqueue('steps', stepsEach));
      const ms = await timed(() => Promise.all([enqueueAll(), worker.lateness]));
      return {
        perSecond: (1000 * count) / ms,
        redisCpu: (1000 * (await tools.server()).cpuMs) / count,
      };
    });
    const [run, step] = Object.values(found);
    judge("a no-op step's time over a no-op run's", run.perSecond / step.perSecond, 'at most', 1);
    judge("and its cost in Redis's CPU", step.redisCpu / run.redisCpu, 'at most', 1);
  },

  async children() {
    const names = ['cronledger 10000', 'flows 10000', 'cronledger 1000'];
    const found = await medians(names, async ({ start, fanOut, server }, who) => {
      const count = Number(who.split(' ')[1]);
      // The first parent finds the processes cold, and history empty.
      const worker = await start('worker', 2);
      await fanOut(2000);
      const before = await server();
      let ended;
      const ms = await timed(() => ((ended = fanOut(count)), worker.lateness));
      await ended;
      const redisCpu = (1000 * ((await server()).cpuMs - before.cpuMs)) / count;
      return { usAChild: (1000 * ms) / count, redisCpu };
    });
    const [many, flows, few] = Object.values(found).map(({ usAChild }) => usAChild);
    judge("10,000 children's speed over FlowProducer's", flows / many, 'at least', 1);
    judge('time a child, with 10,000 over 1,000', many / few, 'at most', 1.1);
  },

  async sleeping() {
    const count = 100_000;
    const found = await medians(['cronledger', 'cronledger absent'], async (tools, who) => {
      const { ledger, start, server } = tools;
      const [worker, producer] = [await start('worker'), await start('producer')];
      const { bytes } = await server();
      const at = Date.now() + 24 * 3600_000;
      // A few make the worker load and compile all that it will.
      await inLanes(who === 'cronledger' ? count : 1000, CONCURRENCY, () =>
        ledger.enqueue('sleeper', { at }),
      );
      await drained(ledger);
      if (who !== 'cronledger') await ledger.runs.cancelAll({ job: 'sleeper' });
      const cpu = await idleCpu(tools, worker, producer);
      const { heapUsed } = await worker.usage('collect');
      return { ...cpu, heapUsed, bytesEach: ((await server()).bytes - bytes) / count };
    });
    const [sleeping, absent] = Object.values(found);
    show('Redis, worker and producer with 100,000 sleeping runs, % of a core', sleeping.percent);
    judge('what the runs add', sleeping.percent - absent.percent, 'at most', 1);
    judge(
      "bytes of the worker's heap a run",
      (sleeping.heapUsed - absent.heapUsed) / count,
      'at most',
      10,
    );
    judge('bytes in Redis a run', sleeping.bytesEach, 'at most', 2000);
  },

  async wake() {
    const names = ['tick', ...Object.keys(WAKE_UPS)].map((how) => `cronledger ${how}`);
    const found = await medians(names, async (tools, who) => {
      const wakeUp = WAKE_UPS[who.split(' ')[1]];
      if (!wakeUp) return loneTick(tools);
      const worker = await tools.start('worker', WAKES);
      const [lateness] = await Promise.all([worker.lateness, wakeUp(tools)]);
      return { medianMs: percentile(lateness, 0.5), p99Ms: percentile(lateness, 0.99) };
    });
    const allowed = 2 * found['cronledger tick'].p99Ms + 50;
    for (const how of Object.keys(WAKE_UPS))
      judge(
        `p99 ms from a ${how} to the handler`,
        found[`cronledger ${how}`].p99Ms,
        'at most',
        allowed,
      );
  },
};

for (const row of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS)) {
  console.log(row);
  await ROWS[row]();
}
