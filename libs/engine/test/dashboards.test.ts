// The ledger is the authority: whatever is done to the queues by hand, runs happen once.
import { expect, test } from 'vitest';
import { HOUR } from '#core';
import { createWorld, tickId } from '../../../test/support/world.js';

test.each([
  ['removed', (queue, id) => queue.remove(id)],
  ['obliterated with its queue', (queue) => queue.obliterate({ force: true })],
  ['put off for a day', async (queue, id) => (await queue.getJob(id)).changeDelay(24 * HOUR)],
])('a job that is %s still runs on time', async (_, tamper) => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  const { id } = await world.ledger.enqueue('work', 'kept', { delay: '1h' });
  await tamper(world.queue(), id);
  await world.startWorker();
  world.travel(HOUR);
  await world.reaches(id, { state: 'succeeded', attempts: 1 });
  expect(world.calls).toMatchObject([{ payload: 'kept' }]);
});

test('a job promoted early waits, and editing its data changes nothing', async () => {
  const world = await createWorld();
  const { id } = await world.ledger.enqueue('work', 'kept', { delay: '2s' });
  const job = await world.queue().getJob(id);
  await job.updateData('edited');
  await job.promote();
  await world.startWorker();
  const { scheduledAt, startedAt } = await world.reaches(id, { state: 'succeeded' });
  expect(startedAt >= scheduledAt).toBe(true);
  expect(world.calls).toMatchObject([{ payload: 'kept' }]);
});

test('retrying or adding again a finished job runs nothing, with or without its run', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  await world.ledger.schedules.apply({
    a: { cron: '@hourly', job: 'work', ttlSecondsAfterFinished: 60 },
  });
  world.travel(HOUR);
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  const [queue, jobId] = [world.queue(), tickId('a', '2025-01-01T01:00Z')];
  const completed = () => expect.poll(() => queue.getJobState(jobId)).toBe('completed');
  await completed();

  await (await queue.getJob(jobId)).retry('completed');
  await completed();
  world.travel(61_000);
  await expect.poll(() => queue.getJobState(jobId)).toBe('unknown');
  expect(await world.ledger.runs.get(jobId)).toBeNull();
  await queue.add('work', {}, { jobId });
  await completed();
  expect(world.calls).toHaveLength(1);
});

test('a job from a plain Queue reaches a handler once, and never a command', async () => {
  const world = await createWorld();
  await world.startWorker({ allowCommands: true });
  const queue = world.queue();
  const numbered = await queue.add('work', { n: 1 });
  await queue.add('work', { n: 2 }, { jobId: 'order-123' });
  await queue.add('command', { command: 'true' });
  await expect
    .poll(async () =>
      (await world.runs()).map((run) => `${run.job} ${run.reason ?? run.state}`).sort(),
    )
    .toEqual(['command HandlerNotFound', 'work succeeded', 'work succeeded']);

  await expect.poll(() => numbered.getState()).toBe('completed');
  await numbered.retry('completed');
  await expect.poll(() => numbered.getState()).toBe('completed');
  expect(world.calls.map(({ payload }) => payload)).toEqual([{ n: 1 }, { n: 2 }]);
});

test('a job from a plain Queue is restored too, once it is a run', async () => {
  const world = await createWorld();
  await world.startWorker();
  const job = await world.queue().add('late', {});
  await expect.poll(() => job.getState()).toBe('delayed');
  await job.remove();
  await world.startWorker({ handlers: { late: () => 'done' } });
  await expect.poll(() => world.runs()).toMatchObject([{ state: 'succeeded', result: 'done' }]);
});

// At the audit's usual pace, a round of these would take five minutes.
test.each([
  ['one is removed', (queue, id) => queue.remove(id)],
  ['one is put off', async (queue, id) => (await queue.getJob(id)).changeDelay(24 * HOUR)],
  ['a few are cleaned', (queue) => queue.clean(0, 3, 'delayed')],
  ['all are drained, which has no event', (queue) => queue.drain(true)],
])('the jobs of a long backlog are soon restored when %s', async (_, tamper) => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  const [queue, count] = [world.queue(), 3000];
  const [{ id }] = await world.ledger.enqueueMany(
    Array.from({ length: count }, () => ({ job: 'work', delay: '1h' })),
  );
  await world.startWorker();
  await expect.poll(() => world.raw.hexists(`${world.keys.base}audit`, 'eventCursors')).toBe(1);
  await tamper(queue, id);
  const isDueInTime = async () =>
    (await world.raw.zcount(queue.toKey('delayed'), 0, (world.now() + 2 * HOUR) * 4096)) === count;
  await expect
    .poll(() => (world.travel(1000), isDueInTime()), { interval: 250, timeout: 15_000 })
    .toBe(true);
});
