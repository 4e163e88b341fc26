// At maxmemory, new work is refused and all that frees memory goes through.
import { expect, test } from 'vitest';
import { ownRedis } from '../../../test/support/own-redis.js';
import { createWorld } from '../../../test/support/world.js';

const REFUSAL = { code: 'RedisRefused', message: expect.stringContaining('maxmemory') };

async function smallWorld(options) {
  const server = await ownRedis({ appendonly: 'no', 'maxmemory-policy': 'noeviction' });
  await server.start();
  return createWorld({ redis: server.url, ...options });
}

const limitTo = ({ raw }, bytes) => raw.config('SET', 'maxmemory', bytes);

/** Enqueues until Redis refuses, and resolves to how many it took. */
async function fill(world, payload) {
  const used = Number(/used_memory:(\d+)/.exec(await world.raw.info('memory'))[1]);
  // Redis 8 counts the heap of its scripts too, which comes to 5 MB.
  const room = /redis_version:[67]\./.test(await world.raw.info('server')) ? 8e6 : 16e6;
  await limitTo(world, used + room);
  const batch = Array(Math.ceil(200_000 / (payload.length + 800))).fill({ job: 'work', payload });
  for (let count = 0; ; count += batch.length) {
    const error = await world.ledger.enqueueMany(batch).then(
      () => undefined,
      (refusal) => refusal,
    );
    if (!error) continue;
    expect(error).toMatchObject(REFUSAL);
    return count;
  }
}

test.each([10, 5000, 300_000])(
  'a backlog with payloads of %i bytes drains, and then there is room again',
  async (bytes) => {
    const world = await smallWorld();
    const count = await fill(world, 'x'.repeat(bytes));
    expect(await world.raw.zcard(`${world.keys.base}runs:open`)).toBe(count);

    await world.startWorker({ concurrency: 50 });
    await expect.poll(() => world.raw.zcard(`${world.keys.base}runs:open`)).toBe(0);
    expect(new Set(world.calls.map(({ id }) => id)).size).toBe(count);
    expect(world.calls).toHaveLength(count);
    expect(await world.ledger.jobs.stats()).toMatchObject([{ succeeded: count }]);
    await expect.poll(() => world.ledger.enqueue('work')).toMatchObject({ created: true });
    await expect.poll(() => world.calls).toHaveLength(count + 1);
  },
);

test('only what adds work is refused, and doctor names the cause', async () => {
  const world = await smallWorld({ startAt: '2027-01-04T00:30Z' });
  const { ledger } = world;
  const hourly = { cron: '@hourly', job: 'work' };
  await ledger.schedules.apply({ a: hourly, b: hourly });
  const keyed = await ledger.enqueue('work', 1, { key: 'k' });
  const debounce = { key: 'd', delay: '1h' };
  const debounced = await ledger.enqueue('work', 1, { debounce });
  const metrics = await ledger.startMetrics();
  world.travel('2027-01-04T02:30Z');
  await limitTo(world, 1);

  await ledger.runs.cancel(keyed.id);
  await ledger.schedules.pause('a');
  await ledger.schedules.resume('a');
  await ledger.schedules.apply({ a: { ...hourly, successfulJobsHistoryLimit: 0 } });
  await ledger.schedules.remove('b');
  expect(await ledger.enqueue('work', 2, { key: 'k' })).toEqual({ ...keyed, created: false });

  const { length: cancelled } = await world.runs(undefined, 'cancelled');
  expect(await ledger.jobs.stats()).toMatchObject([{ job: 'work', cancelled }]);

  const before = await world.runs();
  for (const addWork of [
    () => ledger.enqueue('work'),
    () => ledger.enqueue('work', 2, { debounce }),
    () => ledger.runs.retry(keyed.id),
    () => ledger.schedules.trigger('a'),
    () => ledger.schedules.backfill('a', { from: '2027-01-04T01:00Z', to: '2027-01-04T01:00Z' }),
    () => ledger.schedules.apply({ c: hourly }),
  ])
    await expect(addWork()).rejects.toMatchObject(REFUSAL);
  expect(await world.runs()).toEqual(before);
  expect(await ledger.runs.get(debounced.id)).toMatchObject({ payload: 1 });

  expect(await metrics.text()).toMatch(/^cronledger_redis_full 1$/m);
  expect((await ledger.doctor({ repair: true })).filter(({ check }) => check === 'memory')).toEqual(
    [expect.objectContaining({ level: 'problem', message: expect.stringContaining('maxmemory') })],
  );
});

test('ticks wait while Redis is full, and are caught up afterwards', async () => {
  const world = await smallWorld({ startAt: '2027-01-04T00:30Z' });
  await world.ledger.schedules.apply({ a: { cron: '@hourly', job: 'work', catchUp: 'all' } });
  await limitTo(world, 1);
  world.travel('2027-01-04T02:30Z');
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  await expect.poll(() => world.logs.some(({ message }) => /maxmemory/.test(message))).toBe(true);
  expect(await world.runs()).toEqual([]);

  await limitTo(world, 0);
  await expect
    .poll(() => world.story('a'))
    .toEqual(['01-04 01:00:00 succeeded', '01-04 02:00:00 succeeded']);
});

test("a plain Queue's jobs drain too", async () => {
  const world = await smallWorld();
  const queue = world.queue();
  await queue.addBulk([1, 2, 3].map((data) => ({ name: 'work', data })));
  await limitTo(world, 1);
  await world.startWorker();
  await expect.poll(() => queue.getCompletedCount()).toBe(3);
  expect(world.calls).toHaveLength(3);
});

test('the results of a backlog that drains do not pile up beyond its history', async () => {
  const world = await smallWorld();
  const runs = Array(300).fill({ job: 'work', successfulJobsHistoryLimit: 1 });
  await world.ledger.enqueueMany(runs);
  await limitTo(world, 1);
  await world.startWorker({ then: () => 'result' });
  await expect.poll(() => world.raw.exists(`${world.keys.base}runs:open`)).toBe(0);
  expect((await world.storedKeys()).filter((name) => name.startsWith('receipt'))).toEqual([]);
});
