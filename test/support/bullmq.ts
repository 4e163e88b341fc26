// Real BullMQ queues of several releases, as an application that is about to move has them.
import { randomUUID } from 'node:crypto';
import * as v6 from 'bullmq';
import * as v5 from 'bullmq-5';
import * as v5_1 from 'bullmq-5.1';
import * as v5_34 from 'bullmq-5.34';
import { Redis } from 'ioredis';
import { inject, onTestFinished } from 'vitest';

const READS = {
  string: (raw, key) => raw.get(key),
  hash: (raw, key) => raw.hgetall(key),
  list: (raw, key) => raw.lrange(key, 0, -1),
  set: async (raw, key) => (await raw.smembers(key)).sort(),
  zset: (raw, key) => raw.zrange(key, 0, -1, 'WITHSCORES'),
  stream: (raw, key) => raw.xlen(key),
};

const RELEASES = { '5.1': v5_1, '5.34': v5_34, '5.81': v5, '6': v6 };

export async function oldQueue(release = '6', { redis = inject('redis'), ...options } = {}) {
  const { Queue, Worker, FlowProducer } = RELEASES[release];
  const { hostname: host, port, pathname: path } = new URL(redis, 'file:');
  const connection = port ? { host, port: Number(port) } : { path };
  const { name = 'mail', prefix = `old-${randomUUID()}`, settings } = options;
  const closing = (one) => (onTestFinished(() => one.close()), one.on('error', () => {}));
  const raw = new Redis(connection).on('error', () => {});
  onTestFinished(() => raw.disconnect());
  const queue = closing(new Queue(name, { connection, prefix, settings }));
  await queue.waitUntilReady();
  return {
    redis,
    name,
    prefix,
    raw,
    queue,
    args: ['import-bullmq', name, '--from', redis, '--from-prefix', prefix],
    worker: (work, more) => closing(new Worker(name, work, { connection, prefix, ...more })),
    flows: () => closing(new FlowProducer({ connection, prefix })),

    /** Adds jobs whose data is `{ n }`. */
    fill: (count, opts = () => ({})) =>
      queue.addBulk(
        Array.from({ length: count }, (_, n) => ({ name: 'work', data: { n }, opts: opts(n) })),
      ),

    /** Every key with its value, by its name in the queue. */
    async dump() {
      const keys = (await raw.keys(`${prefix}:*`)).sort();
      const values = await Promise.all(
        keys.map(async (key) => READS[await raw.type(key)](raw, key)),
      );
      return Object.fromEntries(
        keys.map((key, n) => [key.replace(`${prefix}:${name}:`, ''), values[n]]),
      );
    },
  };
}
