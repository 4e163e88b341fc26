import { expect, test } from 'vitest';
import { z } from 'zod';
import { MINUTE } from '#core';
import { defineJob, handle } from '#engine';
import { createWorld } from '../../../test/support/world.js';

test('a key makes one run, belongs to its job, and outlasts the run', async () => {
  const world = await createWorld();
  const options = { key: 'b:c', successfulJobsHistoryLimit: 0 };
  const results = await Promise.all(
    Array.from({ length: 50 }, () => world.ledger.enqueue('work', 1, options)),
  );
  expect(results.filter(({ created }) => created)).toHaveLength(1);
  expect(new Set(results.map(({ id }) => id)).size).toBe(1);

  await world.startWorker();
  await expect.poll(() => world.runs()).toEqual([]);
  expect(await world.ledger.enqueue('work', 2, options)).toEqual({
    id: results[0].id,
    created: false,
  });
  expect(await world.ledger.enqueue('work:b', 2, { key: 'c' })).toMatchObject({ created: true });
  expect(world.calls).toHaveLength(1);
});

test('a key is free again after keyTtl', async () => {
  const { ledger } = await createWorld();
  const enqueue = async () =>
    (await ledger.enqueue('work', null, { key: 'k', keyTtl: 100 })).created;
  expect(await enqueue()).toBe(true);
  await expect.poll(enqueue).toBe(true);
});

test('a delayed run is scheduled until its time', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  await world.startWorker();
  const { id } = await world.ledger.enqueue('work', null, { delay: '10m' });
  await world.reaches((await world.ledger.enqueue('work')).id, { state: 'succeeded' });
  expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'scheduled', schedule: null });
  world.travel(10 * MINUTE);
  await world.reaches(id, { state: 'succeeded' });
});

test("the handler gets the schema's output, on the queue that the job names", async () => {
  const world = await createWorld();
  const job = defineJob('work', { payload: z.object({ day: z.coerce.date() }), queue: 'reports' });
  await world.startWorker({ handlers: [handle(job, (run) => run.payload.day.getUTCFullYear())] });
  const { id } = await world.ledger.enqueue(job, { day: new Date('2027-01-01') });
  await world.reaches(id, { state: 'succeeded', result: 2027, queue: 'reports' });
});

test('runs without a priority go first, then the lowest number', async () => {
  const world = await createWorld();
  for (const priority of [5, 1, undefined])
    await world.ledger.enqueue('work', priority, { priority });
  await world.startWorker({ concurrency: 1 });
  await expect.poll(() => world.calls.map(({ payload }) => payload)).toEqual([null, 1, 5]);
});

test.each([
  [{ team: 1 }, {}, 'InvalidPayload', 'payload.team: '],
  [{ team: 1n }, {}, 'InvalidInput', 'payload: a payload must be JSON'],
  [{ team: new Map() }, {}, 'InvalidInput', 'cannot hold a Map'],
  [{ team: 'a' }, { dealy: '1m' }, 'InvalidInput', 'did you mean "delay"?'],
  [{ team: 'a' }, { delay: 'soon' }, 'InvalidInput', 'delay: expected a duration'],
  [{ team: 'a' }, { delay: -1 }, 'InvalidInput', 'delay: expected a duration'],
  [{ team: 'a' }, { delay: 1, at: new Date() }, 'InvalidInput', 'both set'],
  [{ team: 'a' }, { key: '' }, 'InvalidInput', 'key: expected a key'],
])('refusal %# stores nothing', async (payload, options, code, message) => {
  const world = await createWorld();
  const job = defineJob('work', { payload: z.object({ team: z.string() }) });
  await expect(world.ledger.enqueue(job, payload, options)).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
  expect(await world.storedKeys()).toEqual([]);
});

test('a closed ledger says so', async () => {
  const { ledger } = await createWorld();
  await ledger.close();
  await expect(ledger.enqueue('work')).rejects.toMatchObject({ code: 'Closed' });
  await expect(ledger.startProducer()).rejects.toMatchObject({ code: 'Closed' });
});
