// Jobs that BullMQ's own classes add to our queues become runs, and keep what BullMQ promises them.
import { FlowProducer, QueueEvents } from 'bullmq';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR, NonRetryableError } from '#core';
import { fail, gate } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const payloads = (world) => world.calls.map(({ payload }) => payload);
const becomes = (job, state) => expect.poll(() => job.getState()).toBe(state);

const failForGood = () => Promise.reject(new NonRetryableError('no luck'));
const failIfBad = ({ payload }) => payload === 'bad' && failForGood();

async function eventsOf({ raw, keys }) {
  const connection = raw.duplicate({ maxRetriesPerRequest: null });
  // From the start of the stream, so that no event comes before the first read.
  const events = new QueueEvents('default', { connection, prefix: keys.queues, lastEventId: '0' });
  onTestFinished(() => events.close().finally(() => connection.disconnect()));
  await events.waitUntilReady();
  return events;
}

function addFlow({ raw, keys }, flow) {
  const producer = new FlowProducer({ connection: raw, prefix: keys.queues });
  onTestFinished(() => producer.close());
  return producer.add(flow);
}

const node = (data, more) => ({ name: 'work', queueName: 'default', data, ...more });

test('jobs and runs share one order of priority', async () => {
  const world = await createWorld();
  const queue = world.queue();
  await queue.add('work', 'job 3', { priority: 3 });
  await world.ledger.enqueue('work', 'run 2', { priority: 2 });
  await queue.add('work', 'job 1', { priority: 1 });
  await world.ledger.enqueue('work', 'run');
  await queue.add('work', 'job');
  await world.startWorker({ concurrency: 1 });
  await expect.poll(() => payloads(world)).toEqual(['run', 'job', 'job 1', 'run 2', 'job 3']);
});

test('a delayed job waits for its time, or until it is promoted', async () => {
  const world = await createWorld({ startAt: new Date().toISOString() });
  const queue = world.queue();
  const due = await queue.add('work', 'due', { delay: HOUR });
  const promoted = await queue.add('work', 'promoted', { delay: 2 * HOUR });
  await world.startWorker();
  await promoted.promote();
  await becomes(promoted, 'completed');
  expect(payloads(world)).toEqual(['promoted']);

  world.travel(2 * HOUR);
  await becomes(due, 'completed');
  expect(payloads(world)).toEqual(['promoted', 'due']);
});

test.each([
  ['good', 'completed'],
  ['bad', 'failed'],
])('a deduplication id is held until its %s job has %s', async (payload, state) => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.startWorker({ then: (run) => opened.then(() => failIfBad(run)) });
  const queue = world.queue();
  const add = (data) => queue.add('work', data, { deduplication: { id: 'once' } });
  const first = await add(payload);
  await becomes(first, 'active');
  expect((await add('dropped')).id).toBe(first.id);

  open();
  await becomes(first, state);
  await becomes(await add('next'), 'completed');
  expect(payloads(world)).toEqual([payload, 'next']);
});

test('cancelling a waiting run frees the deduplication id of its job', async () => {
  const world = await createWorld();
  await world.startWorker();
  const queue = world.queue();
  await queue.add('unknown', {}, { deduplication: { id: 'once' } });
  await expect.poll(() => world.runs()).toMatchObject([{ reason: 'HandlerNotFound' }]);
  await world.ledger.runs.cancel((await world.runs())[0].id);
  await expect.poll(() => queue.getDeduplicationJobId('once')).toBeNull();
});

test('removeOnComplete and removeOnFail remove the job, and leave its run', async () => {
  const world = await createWorld();
  await world.startWorker({ then: failIfBad });
  const queue = world.queue();
  await queue.add('work', 'good', { jobId: 'gone-good', removeOnComplete: true });
  await queue.add('work', 'bad', { jobId: 'gone-bad', removeOnFail: true });
  await queue.add('work', 'good', { jobId: 'kept', removeOnFail: true });
  await expect
    .poll(async () => (await world.storedKeys()).filter((key) => /:(gone|kept)/.test(key)))
    .toEqual(['queue:default:kept']);
  await expect
    .poll(async () => (await world.runs()).map(({ state }) => state).sort())
    .toEqual(['failed', 'succeeded', 'succeeded']);
});

test('waitUntilFinished tells how the run ended', async () => {
  const world = await createWorld();
  const [queue, events] = [world.queue(), await eventsOf(world)];
  const [good, bad] = [await queue.add('work', 'good'), await queue.add('work', 'bad')];
  const endings = Promise.allSettled([good, bad].map((job) => job.waitUntilFinished(events)));
  await world.startWorker({ then: failIfBad });
  const [{ value }, { reason }] = await endings;
  expect(value).toEqual({
    id: (await world.runs(undefined, 'succeeded'))[0].id,
    state: 'succeeded',
  });
  expect(reason.message).toBe((await world.runs(undefined, 'failed'))[0].reason);
  expect((await queue.getJob(bad.id)).stacktrace).toEqual([
    expect.stringMatching(/^NonRetryableError: no luck/),
  ]);
});

test('a job whose attempt fails is retried as the same run, and finishes once', async () => {
  const world = await createWorld({ startAt: new Date().toISOString() });
  await world.startWorker({ then: ({ attempt }) => attempt === 1 && fail() });
  const job = await world.queue().add('work', {});
  await becomes(job, 'delayed');
  world.travel(HOUR);
  await becomes(job, 'completed');
  expect(await world.runs()).toMatchObject([{ state: 'succeeded', attempts: 2 }]);
});

test('data that is empty or not JSON costs no other job', async () => {
  const world = await createWorld();
  const queue = world.queue();
  const [empty, bad] = [await queue.add('work', {}), await queue.add('work', {})];
  await empty.updateData(undefined);
  // As Python writes it.
  await world.raw.hset(queue.toKey(bad.id), 'data', '{"amount": NaN}');
  await queue.add('work', 'good');
  await world.startWorker();
  await expect
    .poll(() => queue.getJobCounts('completed', 'failed'))
    .toEqual({ completed: 2, failed: 1 });
  expect(payloads(world)).toEqual([{}, 'good']);
  expect(await world.runs(undefined, 'failed')).toMatchObject([
    {
      reason: 'InvalidPayload',
      payload: null,
      attemptHistory: [{ error: "the job's data is not JSON" }],
    },
  ]);
});

test('a child cannot be removed while it runs, however long that is', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.startWorker({ then: () => opened });
  const flow = await addFlow(world, node('parent', { children: [node('child')] }));
  const [queue, child] = [world.queue(), flow.children[0].job];
  await becomes(child, 'active');
  expect(await queue.remove(child.id)).toBe(0);

  const lock = `${queue.toKey(child.id)}:lock`;
  await world.raw.del(lock);
  await expect.poll(() => world.raw.exists(lock)).toBe(1);
  expect(await queue.remove(child.id)).toBe(0);
  open();
  await becomes(flow.job, 'completed');
  expect(payloads(world)).toEqual(['child', 'parent']);
});

test('a parent runs after all its children, on whatever queue they are', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.startWorker({
    queues: ['default', 'other'],
    then: ({ payload }) => payload === 'slow' && opened,
  });
  const { job: parent, children } = await addFlow(
    world,
    node('parent', {
      children: [
        node('middle', { children: [node('leaf')] }),
        node('slow', { queueName: 'other' }),
      ],
    }),
  );
  await becomes(children[0].job, 'completed');
  await expect.poll(() => payloads(world)).toContain('slow');
  expect(await parent.getState()).toBe('waiting-children');

  open();
  await becomes(parent, 'completed');
  expect(payloads(world).filter((name) => name !== 'slow')).toEqual(['leaf', 'middle', 'parent']);
  expect(Object.values(await parent.getChildrenValues())).toMatchObject([
    { state: 'succeeded' },
    { state: 'succeeded' },
  ]);
});

test.each([
  ['holds its parent back', {}, 'waiting-children', ['bad']],
  ['can fail its parent', { failParentOnFailure: true }, 'failed', ['bad']],
  ['can be ignored', { ignoreDependencyOnFailure: true }, 'completed', ['bad', 'parent']],
  ['can start its parent', { continueParentOnFailure: true }, 'completed', ['bad', 'parent']],
])('a child that fails %s', async (_, opts, parentState, ran) => {
  const world = await createWorld();
  await world.startWorker({ then: failIfBad });
  const flow = await addFlow(world, node('parent', { children: [node('bad', { opts })] }));
  await becomes(flow.children[0].job, 'failed');
  await becomes(flow.job, parentState);
  expect(payloads(world)).toEqual(ran);
  expect(await world.runs()).toHaveLength(ran.length);
});

test("each of a Job Scheduler's jobs runs once, and brings the next", async () => {
  const world = await createWorld();
  await world.startWorker({ then: () => world.calls.length === 2 && failForGood() });
  const queue = world.queue();
  await queue.upsertJobScheduler('often', { every: 50, limit: 4 }, { name: 'work', data: 'tick' });
  await expect
    .poll(() => queue.getJobCounts('completed', 'failed', 'active', 'delayed'))
    .toEqual({ completed: 3, failed: 1, active: 0, delayed: 0 });
  expect(payloads(world)).toEqual(['tick', 'tick', 'tick', 'tick']);
  expect(await world.runs()).toHaveLength(4);
});

test('a Job Scheduler goes on after its job has waited for a handler, or been retried', async () => {
  const world = await createWorld({ startAt: new Date().toISOString() });
  await world.startWorker();
  const queue = world.queue();
  await queue.upsertJobScheduler('often', { every: 50, limit: 3 }, { name: 'late' });
  await expect
    .poll(async () => (await world.runs())[0])
    .toMatchObject({ reason: 'HandlerNotFound' });

  let calls = 0;
  await world.startWorker({ handlers: { late: () => ++calls === 1 && fail() } });
  await expect.poll(() => queue.getCompletedCount()).toBeGreaterThanOrEqual(2);
  world.travel(HOUR);
  await expect
    .poll(() => queue.getJobCounts('completed', 'active', 'delayed'))
    .toEqual({ completed: 3, active: 0, delayed: 0 });
  expect((await world.runs()).map(({ attempts }) => attempts).sort()).toEqual([1, 1, 2]);
});
