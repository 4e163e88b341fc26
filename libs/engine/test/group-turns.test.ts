import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineJob } from '#core';
import { finishAndFetch, Store } from '#redis';
import { createWorld } from '../../../test/support/world.js';

const add = (ledger, count, payload, options) =>
  ledger.enqueueMany(Array.from({ length: count }, () => ({ job: 'work', payload, ...options })));

/** The payloads of all that is enqueued, as a worker starts them. */
async function orderOf(world, count, concurrency = 1) {
  await world.startWorker({ concurrency });
  await expect.poll(() => world.calls.length).toBe(count);
  return world.calls.map(({ payload }) => payload).join('');
}

test.each([1, 50])(
  'groups take turns, and so do the runs with none, at concurrency %i',
  async (slots) => {
    const world = await createWorld();
    await add(world.ledger, 5, 'a', { group: 'a' });
    await add(world.ledger, 2, 'b', { group: 'b' });
    await add(world.ledger, 4, '-');
    expect(await orderOf(world, 11, slots)).toBe('ab-ab-a-a-a');
  },
);

test.each([1, 2, 50])('a turn is as long as the weight, at concurrency %i', async (slots) => {
  const world = await createWorld();
  await world.ledger.groups.limits('default', 'a', { weight: 3 });
  await add(world.ledger, 8, 'a', { group: 'a' });
  await add(world.ledger, 4, 'b', { group: 'b' });
  expect(await orderOf(world, 12, slots)).toBe('aaabaaabaabb');
});

test('priority comes before turns', async () => {
  const world = await createWorld();
  await add(world.ledger, 2, 'A', { group: 'a', priority: 2 });
  await add(world.ledger, 2, '2', { priority: 2 });
  await add(world.ledger, 2, '1', { priority: 1 });
  await add(world.ledger, 2, 'a', { group: 'a' });
  await add(world.ledger, 2, 'b', { group: 'b', priority: 3 });
  await add(world.ledger, 1, '0');
  expect(await orderOf(world, 11, 20)).toBe('a0a11A2A2bb');
});

test.each([{ group: 'noisy' }, {}])(
  'a quiet group does not wait for the backlog of %o',
  async (noisy) => {
    const world = await createWorld();
    await add(world.ledger, 300, '.', noisy);
    await add(world.ledger, 1, 'q', { group: 'quiet' });
    expect((await orderOf(world, 301, 10)).indexOf('q')).toBeLessThan(2);
  },
);

test('a flood that is spread over many groups gets one turn for each, however large it is', async () => {
  const world = await createWorld();
  await world.ledger.queues.limits('default', { perGroup: { concurrency: 2 } });
  for (let number = 0; number < 20; number++)
    await add(world.ledger, 10, '.', { group: `flood ${number}` });
  await add(world.ledger, 1, 'q', { group: 'quiet' });
  expect((await orderOf(world, 201, 5)).indexOf('q')).toBe(20);
});

test('groups take turns too among the runs that had to wait for a worker', async () => {
  const world = await createWorld();
  const other = await world.ledger.startWorker({ handlers: { other() {} } });
  const noisy = await add(world.ledger, 50, '.', { group: 'noisy' });
  await world.reaches(noisy.at(-1).id, { reason: 'HandlerNotFound' });
  const [quiet] = await add(world.ledger, 1, 'q', { group: 'quiet' });
  await world.reaches(quiet.id, { reason: 'HandlerNotFound' });
  await other.stop();
  expect((await orderOf(world, 51)).indexOf('q')).toBeLessThan(4);
});

test('a lone group may use every slot', async () => {
  const world = await createWorld();
  await add(world.ledger, 30, 'a', { group: 'a' });
  await world.startWorker({ concurrency: 20, then: () => new Promise(() => {}) });
  await expect
    .poll(() => world.ledger.groups.list('default'))
    .toMatchObject([{ running: 20, waiting: 10 }]);
});

test.each(['*', 'a:b', '{1}', 'run_00', 'new-0:default:x', ' ', '租户', '__proto__'])(
  'a group may be named %j, and leaves nothing behind',
  async (group) => {
    const world = await createWorld();
    await world.ledger.queues.limits('default', { perGroup: { ordered: true } });
    const [, { id }] = await add(world.ledger, 2, 'x', { group });
    expect(await world.ledger.groups.list('default')).toMatchObject([{ name: group, waiting: 2 }]);
    await world.startWorker();
    await world.reaches(id, { state: 'succeeded', group });
    expect(world.calls.map((run) => run.group)).toEqual([group, group]);
    expect(
      (await world.storedKeys()).filter((key) => /^(group|backlog|rotation)/.test(key)),
    ).toEqual([]);
  },
);

test('a job names its group from the parsed payload, for enqueues and schedules alike', async () => {
  const world = await createWorld();
  const { ledger } = world;
  const payload = z.object({ tenant: z.string().toLowerCase().optional() });
  const job = defineJob('work', { payload, group: ({ tenant }) => tenant });
  const groupOf = async (made) => (await ledger.runs.get((await made).id)).group;
  expect(await groupOf(ledger.enqueue(job, { tenant: 'Acme' }))).toBe('acme');
  expect(await groupOf(ledger.enqueue(job, { tenant: 'Acme' }, { group: 'given' }))).toBe('given');
  expect(await groupOf(ledger.enqueue(job, {}))).toBeNull();
  expect(await groupOf(ledger.enqueue(defineJob('work', { group: 'fixed' })))).toBe('fixed');
  await ledger.schedules.apply({ s: { cron: '0 0 1 1 *', job, payload: { tenant: 'B' } } });
  expect(await groupOf(ledger.schedules.trigger('s'))).toBe('b');
  await expect(ledger.enqueue(job, { tenant: '' })).rejects.toThrow(/^group: expected a name/);
  await expect(ledger.enqueue(defineJob('work', { group: () => 42 }))).rejects.toThrow(
    /^group: expected .*42/,
  );
});

test('a grouped run is a job in BullMQ, and to promote or remove that changes nothing', async () => {
  const world = await createWorld();
  await world.ledger.groups.pause('default', 'a');
  const [promoted, removed] = await add(world.ledger, 2, 'a', { group: 'a' });
  const jobs = await world.queue().getDelayed();
  expect(jobs.map(({ id }) => id).sort()).toEqual([promoted.id, removed.id].sort());
  expect((await world.ledger.overview()).queues).toMatchObject([{ waiting: 2, later: 0 }]);
  await jobs.find(({ id }) => id === promoted.id).promote();
  await world.queue().remove(removed.id);
  await world.startWorker();
  await expect.poll(() => world.queue().getDelayedCount()).toBe(2);
  expect(world.calls).toEqual([]);
  await world.ledger.groups.resume('default', 'a');
  await expect.poll(() => world.calls.map(({ id }) => id)).toEqual([promoted.id, removed.id]);
});

test('a worker that dies leaks no slot of a group', async () => {
  const world = await createWorld({ startAt: '2027-01-04' });
  await world.ledger.groups.limits('default', 'a', { concurrency: 1 });
  const [first, second] = await add(world.ledger, 2, 'a', { group: 'a', backoffLimit: 0 });
  const { home } = await world.open((options) => Store.open(options));
  const doomed = {
    id: 'doomed',
    leaseMs: 10_000,
    queues: [],
    jobs: new Map([['work', {}]]),
    allowed: [],
  };
  const turn = { queue: 'default', token: home.newRunId(), reports: [], slots: 5 };
  expect((await finishAndFetch(home, doomed, turn)).grants).toMatchObject([{ id: first.id }]);
  world.travel(11_000);
  await world.startWorker();
  await world.reaches(second.id, { state: 'succeeded' });
  await world.reaches(first.id, { state: 'failed', attemptHistory: [{ cause: 'WorkerLost' }] });
});

test('a limit of 2 admits 2, across workers', async () => {
  const world = await createWorld();
  await world.ledger.queues.limits('default', { perGroup: { concurrency: 2 } });
  const [running, most] = [
    { a: 0, b: 0 },
    { a: 0, b: 0 },
  ];
  const then = async ({ group }) => {
    most[group] = Math.max(most[group], ++running[group]);
    await new Promise((resolve) => setTimeout(resolve, 5));
    running[group]--;
  };
  for (let count = 0; count < 3; count++) await world.startWorker({ then, on: await world.open() });
  await Promise.all(['a', 'b'].map((group) => add(world.ledger, 30, group, { group })));
  await expect.poll(() => world.calls.length).toBe(60);
  expect(most).toEqual({ a: 2, b: 2 });
});
