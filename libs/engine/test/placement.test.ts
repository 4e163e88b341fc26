import { expect, test } from 'vitest';
import { HOUR } from '#core';
import { defineJob, handle } from '#engine';
import { gate } from '../../../test/support/handlers.js';
import { createWorld, tickId } from '../../../test/support/world.js';

test('incident 5a: a run waits for its handler, costs nothing, and starts when one appears', async () => {
  const world = await createWorld();
  for (let count = 0; count < 4; count++) await world.startWorker({ on: await world.open() });
  const late = await world.ledger.enqueue('late');
  await world.reaches(late.id, { state: 'waiting', reason: 'HandlerNotFound', attempts: 0 });
  await world.reaches((await world.ledger.enqueue('work')).id, { state: 'succeeded' });

  await world.startWorker({ handlers: { late: () => 'here' } });
  await world.reaches(late.id, { state: 'succeeded', attempts: 1, result: 'here' });
  // Counted, not timed: each trip past a worker that cannot run it would cost a heartbeat.
  expect((await world.queue().getJob(late.id)).attemptsStarted).toBeLessThanOrEqual(4);
});

test('workers on one queue may know different jobs', async () => {
  const world = await createWorld();
  const jobs = ['a', 'b', 'c'];
  for (const job of jobs)
    await world.startWorker({
      on: await world.open(),
      concurrency: 2,
      handlers: { [job]: () => job },
    });
  for (let count = 0; count < 60; count++) await world.ledger.enqueue(jobs[count % 3]);
  await expect.poll(() => world.runs(undefined, 'succeeded')).toHaveLength(60);
  expect(
    (await world.runs()).filter((run) => run.result !== run.job || run.attempts !== 1),
  ).toEqual([]);
});

test('the reason follows the workers that are alive', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  const able = await world.startWorker({
    concurrency: 1,
    shutdownTimeoutSeconds: 60,
    then: () => opened,
  });
  await world.reaches((await world.ledger.enqueue('work')).id, { state: 'running' });
  await world.startWorker({ handlers: {} });
  const { id } = await world.ledger.enqueue('work');
  await expect.poll(() => world.queue().getJobState(id)).toBe('delayed');
  await world.reaches(id, { state: 'waiting', reason: null });

  const stopped = able.stop();
  await world.reaches(id, { state: 'waiting', reason: 'HandlerNotFound' });
  open();
  await stopped;
});

test("incidents 5b and 5c: schedules share a job, and the job's resources reach each run", async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  const job = defineJob('render', {
    resources: { requests: { cpu: '1500m' }, limits: { memory: '8Gi' } },
  });
  const handlers = [handle(job, ({ schedule }) => schedule)];
  await world.ledger.schedules.apply({
    a: { cron: '@hourly', job },
    b: { cron: '@hourly', job: 'render' },
  });
  world.travel(HOUR);
  await world.ledger.startProducer();
  await world.startWorker({ handlers, capacity: { cpu: 2, memory: '4Gi' } });
  await world.startWorker();
  const id = (name) => tickId(name, '2025-01-01T01:00Z');
  for (const name of 'ab')
    await world.reaches(id(name), { state: 'waiting', reason: 'Unschedulable' });

  await world.startWorker({ handlers, capacity: { memory: '8Gi' } });
  for (const name of 'ab') await world.reaches(id(name), { state: 'succeeded', result: name });
});

test('a worker takes only what fits, and a run that must wait blocks no other', async () => {
  const world = await createWorld();
  const gates = { first: gate(), second: gate(), third: gate(), small: gate() };
  const enqueue = async (name, cpu) =>
    (await world.ledger.enqueue('work', name, { resources: { requests: { cpu } } })).id;
  await enqueue('first', 1);
  await enqueue('second', '500m');
  const third = await enqueue('third', 1);
  await enqueue('small', 0.5);
  await world.startWorker({ capacity: { cpu: 2 }, then: ({ payload }) => gates[payload].opened });
  const started = () => world.calls.map(({ payload }) => payload);
  await expect.poll(started).toEqual(['first', 'second', 'small']);

  gates.small.open();
  await expect.poll(() => world.runs(undefined, 'succeeded')).toHaveLength(1);
  expect(await world.ledger.runs.get(third)).toMatchObject({ state: 'waiting', reason: null });
  gates.second.open();
  await expect.poll(started).toContain('third');
  for (const { open } of Object.values(gates)) open();
});

test("a queue's concurrency holds across workers", async () => {
  const world = await createWorld();
  expect(await world.ledger.queues.limits('default', { concurrency: 2 })).toEqual({
    concurrency: 2,
    rateLimit: null,
    partitions: 1,
  });
  let [running, most] = [0, 0];
  const then = async () => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, 100));
    running--;
  };
  for (let count = 0; count < 10; count++) await world.ledger.enqueue('work');
  for (const on of [world.ledger, await world.open()]) await world.startWorker({ on, then });
  await expect.poll(() => world.runs(undefined, 'succeeded')).toHaveLength(10);
  expect(most).toBe(2);
  expect(await world.ledger.queues.limits('default', { concurrency: null })).toMatchObject({
    concurrency: null,
  });
});

test("a queue's rate limit holds across workers", async () => {
  const world = await createWorld();
  await world.ledger.queues.limits('default', { rateLimit: { max: 2, duration: '1s' } });
  for (let count = 0; count < 5; count++) await world.ledger.enqueue('work');
  const start = Date.now();
  for (const on of [world.ledger, await world.open()]) await world.startWorker({ on });
  await expect.poll(() => world.calls.length).toBe(5);
  expect(Date.now() - start).toBeGreaterThanOrEqual(2000);
});

test('runs that wait for capacity go by priority', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.startWorker({ capacity: { cpu: 1 }, then: () => opened });
  for (const priority of [undefined, 9, 9, 1]) {
    const { id } = await world.ledger.enqueue('work', priority, {
      priority,
      resources: { requests: { cpu: 1 } },
    });
    await expect.poll(() => world.queue().getJobState(id)).toBe(priority ? 'delayed' : 'active');
  }
  open();
  await expect.poll(() => world.calls.map(({ payload }) => payload)).toEqual([null, 1, 9, 9]);
});

test('a run that fits no worker does not block the corrected schedule', async () => {
  const world = await createWorld();
  const schedule = (cpu) => ({
    a: { every: '1s', runOnStart: true, job: 'work', resources: { requests: { cpu } } },
  });
  for (const cpu of [4, 1]) await world.ledger.schedules.apply(schedule(cpu));
  await Promise.all([world.ledger.startProducer(), world.startWorker({ capacity: { cpu: 2 } })]);
  await expect.poll(() => world.calls.length).toBeGreaterThan(0);
});

test("asking for a queue's limits stores nothing", async () => {
  const world = await createWorld();
  expect(await world.ledger.queues.limits('typo')).toMatchObject({
    concurrency: null,
    rateLimit: null,
  });
  expect(await world.storedKeys()).toEqual([]);
});
