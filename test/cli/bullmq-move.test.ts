import { spawnSync } from 'node:child_process';
import { Queue } from 'bullmq';
import { Cluster } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { oldQueue } from '../support/bullmq.js';
import { freePort, ownRedis } from '../support/own-redis.js';
import { cli, cliJson, mainOf, storeFlags } from '../support/processes.js';
import { threeMasters } from '../support/topologies.js';
import { createWorld } from '../support/world.js';

const HOUR = 3_600_000;

const moveArgs = (old, world) => [...old.args, '--move', ...storeFlags(world)];

test.each(['5.1', '5.81', '6'])(
  'BullMQ %s: jobs keep their order, due times, priorities and attempts',
  async (release) => {
    const [old, world] = [await oldQueue(release), await createWorld()];
    const add = (n, opts) => old.queue.add('work', { n }, opts);
    const backoff = { type: 'exponential', delay: HOUR };
    await add('retried', { attempts: 4, backoff });
    const worker = old.worker(null, { autorun: false });
    await (await worker.getNextJob('token')).moveToFailed(new Error('no'), 'token', false);
    const later = await add('later', { delay: 2 * HOUR, priority: 3 });
    await add('last', { priority: 9 });
    await (await add('urgent', { priority: 20 })).changePriority({ priority: 1 });
    const named = await add('second', { jobId: 'order-17' });
    await named.log('a line');
    // Its producer's clock is ahead.
    await add('third', { timestamp: Date.now() + HOUR });
    await add('fourth', { deduplication: { id: 'a', ttl: HOUR }, attempts: 2, backoff: 500 });
    await add('first', { lifo: true });
    await old.queue.pause();

    const before = await old.dump();
    const unused = { redis: world.redis, prefix: `${world.prefix}-unused` };
    const counted = await cliJson([...moveArgs(old, unused), '--dry-run']);
    expect(counted).toMatchObject({ moved: 8, left: 0, dryRun: true });
    expect(await old.dump()).toEqual(before);
    expect(await old.raw.keys(`${unused.prefix}*`)).toEqual([]);

    expect(await cliJson(moveArgs(old, world))).toEqual({ ...counted, dryRun: false });
    const sideKeys = Object.keys(await old.dump());
    expect(sideKeys.filter((key) => !/^(meta|id|pc|events|marker)$/.test(key))).toEqual([]);

    const runs = {};
    for (const { id } of await world.runs()) {
      const run = await world.ledger.runs.get(id);
      runs[run.payload.n] = run;
    }
    expect(runs.later).toMatchObject({ state: 'scheduled', queue: 'mail' });
    expect(await world.queue('mail').getJob(runs.later.id)).toMatchObject({ priority: 3 });
    expect(Date.parse(runs.later.scheduledAt)).toBe(later.timestamp + 2 * HOUR);
    expect(Date.parse(runs.second.scheduledAt)).toBe(named.timestamp);
    expect(runs.second.labels).toEqual({ movedFrom: 'bullmq', bullmqJobId: 'order-17' });
    expect(Date.parse(runs.retried.scheduledAt)).toBe(Math.floor(before.delayed[1] / 4096));

    await world.startWorker({ queues: ['mail'], concurrency: 1 });
    await expect
      .poll(() => world.calls.map(({ payload }) => payload.n))
      .toEqual(['first', 'second', 'third', 'fourth', 'urgent', 'last']);
  },
);

test('a job gets the attempts that it has left, and the waits that would have come next', async () => {
  const old = await oldQueue();
  const world = await createWorld({ startAt: new Date().toISOString() });
  await old.queue.add('work', {}, { attempts: 3, backoff: { type: 'exponential', delay: HOUR } });
  const job = await old.worker(null, { autorun: false }).getNextJob('token');
  await job.moveToFailed(new Error('no'), 'token', false);
  await cliJson(moveArgs(old, world));

  const [{ id }] = await world.runs();
  world.travel(HOUR + 1000);
  await world.startWorker({ queues: ['mail'], then: () => Promise.reject(new Error('no')) });
  await world.reaches(id, { reason: 'Backoff' });
  const [, score] = await old.raw.zrange(`${world.keys.queues}:mail:delayed`, 0, 0, 'WITHSCORES');
  expect(Math.round((score / 4096 - world.now()) / HOUR)).toBe(2);
  world.travel(2 * HOUR + 1000);
  await world.reaches(id, { state: 'failed', reason: 'BackoffLimitExceeded' });
  expect(world.calls).toHaveLength(2);
});

test.each(['5.81', '6'])('BullMQ %s: what cannot move stays as it was', async (release) => {
  const [old, world] = [await oldQueue(release), await createWorld()];
  const step = (name, children) => ({ name, queueName: old.name, children });
  const worker = old.worker(null, { autorun: false });
  await old.flows().add(step('ready', [step('done')]));
  await (await worker.getNextJob('token')).moveToCompleted(1, 'token', false);
  await old.queue.add('active', {}, { lifo: true });
  await worker.getNextJob('token');
  await old.flows().add(step('parent', [step('child')]));
  await old.queue.upsertJobScheduler('tick', { pattern: '0 0 29 2 *' });
  await old.queue.add('large', 'x'.repeat(3 * 2 ** 20));
  const long = await old.queue.add('long', {});
  await old.raw.hset(`${old.prefix}:mail:${long.id}`, 'data', '{"id":9007199254740993}');
  const { id } = await old.queue.add('spoilt', {});
  await old.raw.hset(`${old.prefix}:mail:${id}`, 'data', '{secret');
  await old.queue.add('\u001b[2J', {}, { jobId: '\u001b[2J' });
  await old.queue.addBulk(Array(600).fill({ name: '', data: {}, opts: { priority: 1 } }));
  const { events: _events, meta: _meta, id: _id, pc: _pc, ...before } = await old.dump();
  await old.fill(700, (n) => ({ priority: n % 2, removeOnComplete: true }));

  const strict = await cli([...moveArgs(old, world), '--strict']);
  expect(strict).toMatchObject({ status: 2, stdout: '' });
  expect(await world.runs()).toEqual([]);

  const { stdout, stderr } = await cli(moveArgs(old, world));
  expect(stdout).toBe('700 jobs moved, 609 left in BullMQ\n');
  for (const notice of [
    '2 jobs left in BullMQ: it is part of a flow',
    '1 job left in BullMQ: data: a payload is at most 1 MiB',
    '1 job left in BullMQ: data: a number is too long',
    '1 job left in BullMQ: data: this is not JSON',
    '601 jobs left in BullMQ: name: ',
    "1 job left in BullMQ: it is a scheduler's next job",
    '1 job left in BullMQ: active',
    '1 job left in BullMQ: waiting for children',
    '700 jobs with a change: removeOnComplete',
  ])
    expect(stderr).toContain(`notice: ${notice}`);
  expect(stderr).not.toContain('\u001b');
  expect(stderr).not.toContain('secret');
  expect(await old.dump()).toMatchObject(before);
  expect(await world.runs()).toHaveLength(700);
});

test('long numbers move if JavaScript reads them as they were written', async () => {
  const [old, world] = [await oldQueue(), await createWorld()];
  const data = { nanos: 2 ** 60, huge: 1e21, third: -1 / 3, text: 'a "9007199254740993' };
  await old.queue.add('work', data);
  expect((await cli(moveArgs(old, world))).stdout).toBe('1 job moved, 0 left in BullMQ\n');
  const [{ id }] = await world.runs();
  expect((await world.ledger.runs.get(id)).payload).toEqual(data);
});

test('a wrong source is refused by name, and no password is shown', async () => {
  const [old, world] = [await oldQueue(), await createWorld()];
  await world.ledger.enqueue('work');
  const away = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  const cases = [
    [['mail', '--from-prefix', 'wrong'], 1, 'no BullMQ queue "mail" under the prefix "wrong"'],
    [['default', '--from-prefix', world.keys.queues], 2, 'is a queue of a ledger'],
    [['mail', '--from', away], 1, 'cannot reach Redis at 127.0.0.1'],
    [[...old.args.slice(1), '--redis', away], 1, 'cannot reach Redis at 127.0.0.1'],
  ];
  await old.fill(1);
  const before = await old.dump();
  for (const [args, status, message] of cases) {
    const ended = await cli(['import-bullmq', '--move', ...storeFlags(world), ...args]);
    expect(ended).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) });
    expect(ended.stderr).not.toContain('hunter2');
  }
  expect(await old.dump()).toEqual(before);
});

test('a full Redis on either side refuses the move, and no job leaves BullMQ', async () => {
  const servers = [await ownRedis(), await ownRedis()];
  for (const server of servers) await server.start();
  const old = await oldQueue('6', { redis: servers[0].url });
  const world = await createWorld({ redis: servers[1].url });
  await old.fill(3);
  const before = await old.dump();
  for (const [index, { raw }] of [old, world].entries()) {
    await raw.config('SET', 'maxmemory', '1');
    const { status, stderr } = await cli(moveArgs(old, world));
    expect([status, stderr]).toEqual([
      1,
      expect.stringContaining(`${servers[index].port} is at maxmemory`),
    ]);
    await raw.config('SET', 'maxmemory', '0');
    expect(await old.dump()).toEqual(before);
  }
  expect(await cliJson(moveArgs(old, world))).toMatchObject({ moved: 3 });
});

test('the source may be a cluster, and the ledger may have partitions', async () => {
  const { url, servers } = await threeMasters();
  const connection = new Cluster([{ host: '127.0.0.1', port: servers[0].port }]);
  const queue = new Queue('mail', { connection, prefix: '{old}' });
  onTestFinished(() => queue.close().then(() => connection.disconnect()));
  await queue.add('work', {});
  const args = ['import-bullmq', 'mail', '--move', '--redis', url, '--partitions', '4'];
  expect((await cli(args)).stderr).toContain('no BullMQ queue "mail" under the prefix "bull"');
  expect(await cliJson([...args, '--from-prefix', '{old}'])).toMatchObject({ moved: 1 });
  expect(await cliJson(['runs', '--redis', url])).toHaveLength(1);
  expect(await queue.count()).toBe(0);
});

test('a terminal gets a progress bar', async () => {
  const old = await oldQueue();
  await old.fill(3);
  // What a pipe lacks of a terminal.
  const terminal = 'data:text/javascript,process.stderr.isTTY=true';
  const args = ['--import', terminal, mainOf('cli'), ...old.args, '--move', '--dry-run'];
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect(stderr).toContain('of 3 jobs');
  expect(stdout).toBe('3 jobs moved, 0 left in BullMQ (dry run: nothing was changed)\n');
});
