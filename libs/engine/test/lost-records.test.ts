// A run whose record is lost, as earlier releases could leave one, holds up no other.
import { expect, test } from 'vitest';
import { fail } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const lose = ({ raw, keys }, id) => raw.hdel(`${keys.base}runs`, id);
const tasks = ({ raw, keys }) => raw.hlen(`${keys.base}tickets`);

test('the runs behind it in the queue start', async () => {
  const world = await createWorld();
  const runs = await world.ledger.enqueueMany(
    [1, 2, 3].map((payload) => ({ job: 'work', payload })),
  );
  await lose(world, runs[1].id);
  await world.startWorker();
  await expect.poll(() => world.queue().getCompletedCount()).toBe(2);
  expect(await world.queue().getJob(runs[1].id)).toBeUndefined();
  expect(world.calls.map(({ payload }) => payload)).toEqual([1, 3]);
});

test('if it was running, its lease is dropped and its job removed', async () => {
  const world = await createWorld();
  const { id } = await world.ledger.enqueue('work');
  await world.startWorker({ then: () => lose(world, id) });
  await expect.poll(() => world.calls).toHaveLength(1);
  await expect.poll(() => world.raw.hexists(`${world.keys.base}runs`, id)).toBe(0);
  await world.raw.zadd(`${world.keys.base}leases`, 0, `default:${id}`);

  await expect.poll(() => world.queue().getJob(id)).toBeUndefined();
  expect(await world.raw.exists(`${world.keys.base}leases`)).toBe(0);
  expect(world.calls).toHaveLength(1);
});

test.each([0, 1])(
  'those that waited with it for a handler start, if it was number %i',
  async (lost) => {
    const world = await createWorld();
    await world.startWorker({ handlers: { other() {} } });
    const runs = await world.ledger.enqueueMany(
      [0, 1, 2].map((payload) => ({ job: 'work', payload })),
    );
    await world.reaches(runs[2].id, { reason: 'HandlerNotFound' });
    await lose(world, runs[lost].id);
    await world.startWorker();
    await expect.poll(() => tasks(world)).toBe(0);
    expect(world.calls.map(({ payload }) => payload).sort()).toEqual([1 - lost, 2]);
  },
);

test('the sweep goes on ending other runs at their deadlines', async () => {
  const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
  await world.startWorker({ then: fail });
  const options = { activeDeadlineSeconds: 60, backoff: { seconds: 600 } };
  const [parked, timed, sound] = await world.ledger.enqueueMany(
    ['unknown', 'work', 'work'].map((job) => ({ job, ...options })),
  );
  await world.reaches(parked.id, { reason: 'HandlerNotFound' });
  for (const { id } of [timed, sound]) await world.reaches(id, { reason: 'Backoff' });
  for (const { id } of [parked, timed]) await lose(world, id);

  world.travel(61_000);
  await world.reaches(sound.id, { state: 'failed', reason: 'DeadlineExceeded' });
  expect(await world.raw.exists(`${world.keys.base}timers`)).toBe(0);
  await expect.poll(() => tasks(world)).toBe(0);
});

test('history is still trimmed, and still expires', async () => {
  const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
  await world.startWorker();
  const finish = async () => {
    const options = { successfulJobsHistoryLimit: 1, ttlSecondsAfterFinished: 60 };
    const run = await world.ledger.enqueue('work', {}, options);
    await world.reaches(run.id, { state: 'succeeded' });
    return run.id;
  };
  await lose(world, await finish());
  const kept = await finish();
  expect(await world.raw.zrange(`${world.keys.base}runs:ended-succeeded:job:work`, 0, -1)).toEqual([
    kept,
  ]);

  world.travel(61_000);
  await expect.poll(() => world.raw.exists(`${world.keys.base}expiry`)).toBe(0);
});
