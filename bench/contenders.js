// The same work for cronledger and its peers. `started` is told of each handler's start, with the
// time for which it was due and the number that it was enqueued with.
import BeeQueue from 'bee-queue';
import { FlowProducer, Queue, Worker } from 'bullmq';
import * as groupMq from 'groupmq';
import { Redis } from 'ioredis';
import { DateTime } from 'luxon';
import { connect } from 'cronledger';
import { inLanes, range, until } from './harness.js';
import { pipelineHandlers } from './pipeline-handlers.js';

export const CONCURRENCY = 100;

const timeZone = 'Europe/London';

const PERIODS = { daily: "s m H '* * *'", hourly: "s m '* * * *'" };

/** A rule that next fires at an instant, or with none, a rule for every second. */
const cronAt = (at, period = 'daily') =>
  at ? DateTime.fromMillis(at, { zone: timeZone }).toFormat(PERIODS[period]) : '* * * * * *';

async function cronledger(redis) {
  const ledger = await connect({ redis });
  return {
    register: (count, at, period) => {
      const cron = cronAt(at, period);
      return ledger.schedules.apply(
        Object.fromEntries(
          range(count).map((n) => [`s${n}`, { cron, timeZone, job: 'work', payload: { n } }]),
        ),
      );
    },
    produce: () => ledger.startProducer(),
    enqueue: (n, group) => ledger.enqueue('work', { n }, { group }),
    fanOut: async (count) => ledger.runs.result((await ledger.enqueue('parent', count)).id),
    ledger,
    work: (started) =>
      ledger.startWorker({
        handlers: {
          work: (run) => started(run.scheduledAt.getTime(), run.payload.n),
          ...pipelineHandlers(started),
        },
        concurrency: CONCURRENCY,
      }),
    close: () => ledger.close(),
  };
}

function bullmq(redis, register) {
  const connection = new Redis(redis, { maxRetriesPerRequest: null });
  const queue = new Queue('default', { connection });
  let worker;
  // As cronledger sets it.
  const options = { connection, concurrency: CONCURRENCY, removeOnComplete: { count: 1000 } };
  return {
    register: (count, at, period) => register(queue, count, at, period),
    produce() {},
    enqueue: (n) => queue.add('work', { n }),
    work: (started) => {
      const handle = async ({ id, data }) =>
        started(data.at ?? Number(id.split(':').at(-1)), data.n);
      return (worker = new Worker('default', handle, options)).waitUntilReady();
    },
    async close() {
      await Promise.all([worker?.close(), queue.close()]);
      connection.disconnect();
    },
  };
}

/** A parent that reads the results of its children, in one queue. */
function flows(redis) {
  const connection = new Redis(redis, { maxRetriesPerRequest: null });
  const producer = new FlowProducer({ connection });
  const queueName = 'default';
  return {
    async fanOut(count) {
      const children = range(count).map((n) => ({ name: 'child', queueName, data: { n } }));
      const { job } = await producer.add({ name: 'parent', queueName, data: count, children });
      await until(() => job.isCompleted(), 20);
    },
    work(started) {
      const handle = async (job) => {
        if (job.name === 'child') return job.data.n;
        if (Object.keys(await job.getChildrenValues()).length === job.data) started(Date.now());
      };
      const options = { connection, concurrency: CONCURRENCY, removeOnComplete: { count: 1000 } };
      return new Worker(queueName, handle, options).waitUntilReady();
    },
    async close() {
      await producer.close();
      connection.disconnect();
    },
  };
}

/** At its fastest: it sends no events and keeps no finished job. It has no schedules. */
async function bee(redis) {
  const open = (isWorker) =>
    new BeeQueue('default', {
      redis: redis.startsWith('/') ? { path: redis } : { url: redis },
      isWorker,
      getEvents: false,
      sendEvents: false,
      storeJobs: false,
      removeOnSuccess: true,
    }).ready();
  const queue = await open(false);
  return {
    enqueue: (n) => queue.createJob({ n }).save(),
    work: async (started) =>
      (await open(true)).process(CONCURRENCY, async () => started(Date.now())),
    close: () => queue.close(),
  };
}

/** All its groups are ordered. */
function groupmq(redis, options) {
  const connection = new Redis(redis, { maxRetriesPerRequest: null });
  const queue = new groupMq.Queue({ redis: connection, namespace: 'default', ...options });
  return {
    enqueue: (n, groupId) => queue.add({ groupId, data: { n } }),
    work(started) {
      const handler = async ({ data }) => started(Date.now(), data.n);
      void new groupMq.Worker({ queue, concurrency: CONCURRENCY, handler }).run();
    },
    close: () => queue.close(),
  };
}

export const CONTENDERS = {
  cronledger,
  bee,
  flows,
  /** As it comes, but keeping as many finished jobs as cronledger and bare BullMQ do. */
  groupmq: (redis) => groupmq(redis, { keepCompleted: 1000 }),
  /** At its fastest: it batches what is added, and keeps no finished job. */
  'groupmq-fastest': (redis) => groupmq(redis, { autoBatch: true }),
  schedulers: (redis) =>
    bullmq(redis, (queue, count, at, period) => {
      const repeat = { pattern: cronAt(at, period), tz: timeZone };
      return inLanes(count, CONCURRENCY, (n) =>
        queue.upsertJobScheduler(`s${n}`, repeat, { name: 'work', data: { n } }),
      );
    }),
  /** Delayed jobs that were added beforehand, with no ledger and no next tick: the floor. */
  bare: (redis) =>
    bullmq(redis, (queue, count, at) => {
      const timestamp = Date.now();
      return queue.addBulk(
        range(count).map((n) => ({
          name: 'work',
          data: { n, at },
          opts: { timestamp, delay: at - timestamp },
        })),
      );
    }),
};
