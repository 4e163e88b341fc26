// What groups give and cost: node bench/groups.js [ROW...]. docs/reference/benchmarks.md has the method.
import { setTimeout as sleep } from 'node:timers/promises';
import { CONCURRENCY } from './contenders.js';
import { inLanes, until } from './harness.js';
import { judge, show } from './report.js';
import { medians } from './trial.js';
import { idleCpu, throughput } from './workloads.js';

const SHAPES = { 'while they are enqueued': false, 'from a backlog': true };

/** Throughput under the same limits for every group. A peer has its own. */
const limited = (perGroup, count, options) => async (tools) => {
  await tools.ledger?.queues.limits('default', { perGroup });
  return throughput(count, options)(tools);
};

const cpuOf = ({ redisCpu, workerCpu, clientCpu }) => redisCpu + workerCpu + clientCpu;

/** Holds each of 10,000 groups with a run waiting, in one of these ways. */
const HOLDS = {
  paused: async ({ ledger, enqueue }, n) => {
    await ledger.groups.pause('default', `g${n}`);
    await enqueue(n, `g${n}`);
  },
  'rate-limited': ({ enqueue }, n) => Promise.all([enqueue(n, `g${n}`), enqueue(n, `g${n}`)]),
  absent() {},
};

const ROWS = {
  async quiet() {
    const [flood, QUIET] = [100_000, -1];
    const { cronledger, bare } = await medians(
      ['cronledger', 'bare'],
      async ({ enqueue, work }) => {
        await inLanes(flood, CONCURRENCY, (n) => enqueue(n, 'noisy'));
        let [starts, place] = [0, 0];
        await work((_, n) => {
          starts++;
          if (n === QUIET) place = starts;
          return sleep(10);
        });
        await until(() => starts > 5 * CONCURRENCY);
        // Topped up, so that all 100,000 are waiting.
        await inLanes(2 * starts, CONCURRENCY, (n) => enqueue(n, 'noisy'));
        const [before, from] = [starts, performance.now()];
        await enqueue(QUIET, 'quiet');
        await until(() => place, 1);
        return { rounds: (place - before) / CONCURRENCY, waitMs: performance.now() - from };
      },
    );
    judge(
      "rounds of the worker's slots before the quiet run starts",
      cronledger.rounds,
      'at most',
      2,
    );
    show('and with bare BullMQ', bare.rounds);
  },

  async limited() {
    for (const [shape, backlog] of Object.entries(SHAPES)) {
      const found = await medians(['cronledger', 'cronledger with groups'], (tools, who) =>
        who === 'cronledger'
          ? throughput(40_000, { backlog })(tools)
          : limited({ concurrency: 2 }, 40_000, { groups: 10_000, backlog })(tools),
      );
      const ratio = found['cronledger with groups'].perSecond / found.cronledger.perSecond;
      judge(`runs a second with 10,000 groups over none, ${shape}`, ratio, 'at least', 0.7);
    }
  },

  async scale() {
    const found = await medians(['cronledger 100', 'cronledger 100000'], (tools, who) =>
      throughput(200_000, { groups: Number(who.split(' ')[1]), backlog: true })(tools),
    );
    const [few, many] = Object.values(found);
    judge('CPU a run, with 100,000 groups over 100', cpuOf(many) / cpuOf(few), 'at most', 1.3);
    judge('time a run, likewise', few.perSecond / many.perSecond, 'at most', 1.3);
  },

  async ordered() {
    for (const [shape, backlog] of Object.entries(SHAPES)) {
      const found = await medians(
        ['cronledger', 'groupmq', 'groupmq-fastest'],
        limited({ ordered: true }, 40_000, { groups: 1000, backlog }),
      );
      const over = (peer) => found.cronledger.perSecond / found[peer].perSecond;
      judge(`runs a second over groupmq, ${shape}`, over('groupmq'), 'at least', 1);
      show('and over groupmq at its fastest', over('groupmq-fastest'));
    }
  },

  async held() {
    const names = Object.keys(HOLDS).map((how) => `cronledger ${how}`);
    const found = await medians(names, async (tools, who) => {
      const { ledger, start, server } = tools;
      await ledger.queues.limits('default', {
        perGroup: { rateLimit: { max: 1, duration: '1h' } },
      });
      await inLanes(10_000, CONCURRENCY, (n) => HOLDS[who.split(' ')[1]](tools, n));
      const cpu = await idleCpu(tools, await start('worker'), await start('producer'));
      return { ...cpu, connections: (await server()).connections };
    });
    for (const how of ['paused', 'rate-limited']) {
      const { percent, connections } = found[`cronledger ${how}`];
      show(`Redis, worker and producer with 10,000 ${how} groups, % of a core`, percent);
      judge('what the groups add', percent - found['cronledger absent'].percent, 'at most', 2);
      judge(
        'and further connections',
        connections - found['cronledger absent'].connections,
        'at most',
        0,
      );
    }
  },
};

for (const row of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS)) {
  console.log(row);
  await ROWS[row]();
}
