// A payload goes with its run, and a queue that is left empty leaves no keys.
import { expect, test } from 'vitest';
import { NonRetryableError, SECOND } from '#core';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00Z';

const queueKeys = async (world) =>
  (await world.storedKeys()).filter((name) => /^(queues?|unplaced)\b/.test(name));

/** Lets time pass until nothing is left to expire. */
const endsWith = (world, keys) =>
  expect.poll(() => (world.travel(5 * SECOND), queueKeys(world))).toEqual(keys);

test.each([
  ['succeeds', {}],
  ['fails', { backoffLimit: 0, payload: 'bad' }],
  ['has parallel completions', { completions: 3, parallelism: 3 }],
  ['keeps no history', { successfulJobsHistoryLimit: 0 }],
  ['has a priority', { priority: 5 }],
])('a run that %s takes its jobs and its queue with it', async (_, { payload, ...options }) => {
  const world = await createWorld({ startAt: START });
  const then = (run) => run.payload === 'bad' && Promise.reject(new NonRetryableError('no'));
  await world.startWorker({ then, queues: ['once'] });
  await world.ledger.enqueue('work', payload, {
    ...options,
    queue: 'once',
    ttlSecondsAfterFinished: 1,
  });
  await expect.poll(() => world.calls).toHaveLength(options.completions ?? 1);
  await expect.poll(() => world.raw.exists(`${world.keys.base}runs:open`)).toBe(0);
  await endsWith(world, []);
});

test('so do 200 runs that were cancelled, each on a queue of its own', async () => {
  const world = await createWorld({ startAt: START });
  const runs = await world.ledger.enqueueMany(
    Array.from({ length: 200 }, (_, n) => ({
      job: 'work',
      queue: `tenant-${n}`,
      ttlSecondsAfterFinished: 1,
    })),
  );
  await Promise.all(runs.map(({ id }) => world.ledger.runs.cancel(id)));
  await world.ledger.startProducer();
  await endsWith(world, []);
});

test("a queue keeps its limits, its waiting runs, and a plain Queue's count of ids", async () => {
  const world = await createWorld({ startAt: START });
  await world.ledger.queues.limits('limited', { concurrency: 2 });
  const plain = world.queue('plain');
  await plain.add('work', {}, { removeOnComplete: true });
  await world.startWorker({ queues: ['limited', 'plain', 'busy'] });
  const later = await world.ledger.enqueue('work', 0, { queue: 'busy', delay: '1d' });
  for (const queue of ['limited', 'plain', 'busy'])
    await world.ledger.enqueue('work', 0, { queue, ttlSecondsAfterFinished: 1 });
  await expect.poll(() => world.calls).toHaveLength(4);

  const ofEmpty = async () => (await queueKeys(world)).filter((key) => /limited|plain/.test(key));
  await expect
    .poll(() => (world.travel(SECOND), ofEmpty()))
    .toEqual(['queue:limited:meta', 'queue:plain:id', 'queue:plain:meta']);
  expect(await world.ledger.queues.limits('limited')).toMatchObject({ concurrency: 2 });
  expect(await world.queue('busy').getJobState(later.id)).toBe('delayed');
});

test('a finished job shows a small payload, and keeps no copy of a large one', async () => {
  const world = await createWorld();
  const payloads = [{ text: 'small' }, { text: 'large '.repeat(100) }];
  const runs = await world.ledger.enqueueMany(
    payloads.map((payload) => ({ job: 'work', payload })),
  );
  const shown = () =>
    Promise.all(runs.map(async ({ id }) => (await world.queue().getJob(id)).data));
  expect(await shown()).toEqual(payloads);

  await world.startWorker();
  await world.reaches(runs[1].id, { state: 'succeeded', payload: payloads[1] });
  await world.reaches(runs[0].id, { state: 'succeeded' });
  expect(await shown()).toEqual([payloads[0], { payload: 'is kept with the run, as it is large' }]);
});
