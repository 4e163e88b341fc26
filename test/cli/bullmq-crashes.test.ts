// A move loses and doubles nothing, whatever stops it and whoever else uses the queue.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { readBullMqJob } from '#formats';
import { moveJobs, SourceQueue, Store } from '#redis';
import { oldQueue } from '../support/bullmq.js';
import { ownRedis } from '../support/own-redis.js';
import { cliJson, startCli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

const range = (count) => Array.from({ length: count }, (_, n) => n);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
const mixed = (n) => [{}, { priority: 2 }, { delay: 3_600_000 }][n % 3];

/** The `n` of each open run. */
async function arrived(world) {
  const jobs = await world.queue('mail').getJobs(['waiting', 'prioritized', 'delayed']);
  expect(await world.raw.zcard(`${world.keys.base}runs:open`)).toBe(jobs.length);
  return sorted(jobs.map(({ data }) => data.n));
}

/** A move in this process, which awaits `atStep` before and after each call to either server. */
async function move(old, world, atStep = () => {}) {
  const { redis, prefix, name: queue } = old;
  const source = await SourceQueue.open({ redis, prefix, queue, logger: world.logger });
  const { logger, clock } = world;
  const store = await Store.open({ redis: world.redis, prefix: world.prefix, logger, clock });
  let step = 0;
  for (const { connection } of [source, store]) {
    const send = connection.send.bind(connection);
    connection.send = async (command) => {
      await atStep(step++);
      const reply = await send(command);
      await atStep(step++);
      return reply;
    };
  }
  const translate = (job, score) => readBullMqJob(job, score, { queue, job: '{name}' }).run;
  return moveJobs(source, { store, translate, onProgress() {} }).finally(() => {
    source.close();
    return store.close();
  });
}

/** Has `happen` happen at each step of a move in turn, each time with a new queue and ledger. */
async function atEachStep(happen, check) {
  for (let at = 0, reached = true; reached; at++) {
    const old = await oldQueue();
    const world = await createWorld({ startAt: new Date().toISOString() });
    await old.fill(4, (n) => ({ jobId: `job-${n}`, priority: n < 2 ? 0 : 1 }));
    reached = false;
    await move(old, world, (step) => step === at && (reached = true) && happen(old, world)).catch(
      (error) => expect(error.message).toBe('killed'),
    );
    if (reached) await check(old, world);
    else expect(at).toBeGreaterThan(20);
  }
}

test('a move that dies at any step is finished a year later, when history is empty', () =>
  atEachStep(
    () => Promise.reject(new Error('killed')),
    async (old, world) => {
      const first = await arrived(world);
      for (const { id } of await world.runs()) await world.ledger.runs.cancel(id);
      world.travel(365 * 86_400_000);
      // All else that the ledger knows is gone, as it could be by then.
      const keys = (await world.storedKeys()).filter((key) => key !== 'imports');
      if (keys.length > 0) await world.raw.del(keys.map((key) => world.keys.base + key));
      await move(old, world);
      expect(sorted([...first, ...(await arrived(world))])).toEqual(range(4));
      expect(await old.raw.keys(`${old.prefix}:*job*`)).toEqual([]);
      expect(await old.raw.keys(`${old.prefix}:*cronledger*`)).toEqual([]);
    },
  ));

test('a move may freeze at any step while another ends, and the job ids are used again', () =>
  atEachStep(
    async (old, world) => {
      await move(old, world);
      for (const n of range(4)) await old.queue.add('work', { n: n + 4 }, { jobId: `job-${n}` });
    },
    async (old, world) => {
      await move(old, world);
      expect(await arrived(world)).toEqual(range(8));
    },
  ));

test('a job that is edited at any step moves as edited, unless it has gone', () => {
  let expected;
  return atEachStep(
    async (old) => {
      const job = await old.queue.getJob('job-1');
      await job?.updateData({ n: 9 });
      expected = job ? [0, 2, 3, 9] : range(4);
    },
    async (old, world) => {
      await move(old, world);
      expect(await arrived(world)).toEqual(expected);
    },
  );
});

test('a batch that is held for one ledger is not given to another', async () => {
  const [old, world, other] = [await oldQueue(), await createWorld(), await createWorld()];
  await old.fill(2);
  const held = `${old.prefix}:cronledger-move:mail`;
  const dieOnceHeld = async () => expect(await old.raw.exists(held)).toBe(0);
  await expect(move(old, world, dieOnceHeld)).rejects.toThrow('expected 1');
  await expect(move(old, other)).rejects.toThrow('holds jobs for another ledger');
  await old.raw.hdel(held, 'ledger');
  await move(old, other);
  expect(await arrived(other)).toEqual([0, 1]);
});

test('the command is killed before an import, before a release and between batches', async () => {
  const server = await ownRedis();
  await server.start();
  const old = await oldQueue('5.81', { redis: server.url });
  const world = await createWorld({ redis: server.url });
  await old.fill(2400, mixed);

  let program, trigger;
  const proxy = createServer((client) => {
    const upstream = connect(server.port, '127.0.0.1').on('error', () => {});
    upstream.pipe(client).on('error', () => {});
    client.on('close', () => upstream.destroy());
    client.on('data', (bytes) => {
      if (trigger?.test(bytes)) {
        program.signal('SIGKILL');
        client.pause();
      } else upstream.write(bytes);
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const flags = storeFlags({ ...world, redis: `redis://127.0.0.1:${proxy.address().port}` });
  const args = ['import-bullmq', 'mail', '--from-prefix', old.prefix, '--move', ...flags];

  const counts = [];
  for (trigger of [/"batch":\{/, /\{"id":"[\w-]+","heldKey"/, /"take":\{"state":"delayed"/]) {
    program = startCli(args);
    expect(await program.ended).toMatchObject({ status: null });
    counts.push((await arrived(world)).length);
  }
  expect(counts).toEqual([0, 500, 1600]);
  trigger = undefined;
  expect(await cliJson(args)).toMatchObject({ moved: 800, left: 0 });
  expect(await arrived(world)).toEqual(range(2400));
});

test.each(['5.81', '6'])(
  'BullMQ %s: two commands, a live worker and a producer',
  async (release) => {
    const [old, world] = [await oldQueue(release), await createWorld()];
    const worked = [];
    let added = (await old.fill(4000, mixed)).length;
    // Each job adds another, so the queue is never idle.
    const worker = old.worker(
      async ({ data }) => {
        worked.push(data.n);
        await old.queue.add('work', { n: added++ });
      },
      { concurrency: 2, removeOnComplete: { count: 0 } },
    );
    const args = [...old.args, '--move', ...storeFlags(world)];
    const reports = await Promise.all([cliJson(args), cliJson(args)]);
    await worker.close();
    const { moved } = await move(old, world);

    const here = await arrived(world);
    expect(sorted([...worked, ...here])).toEqual(range(added));
    expect(reports[0].moved + reports[1].moved + moved).toBe(here.length);
    expect(Math.min(worked.length, here.length - moved)).toBeGreaterThan(0);
  },
);
