import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { defineJob } from '#core';
import { fail, gate } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const mail = defineJob('work', { payload: v.object({ to: v.string() }) });

test('200 enqueues at once with one key make one run, and the key outlasts it', async () => {
  const world = await createWorld();
  const ledgers = [world.ledger, await world.open()];
  const options = { key: 'k', successfulJobsHistoryLimit: 0 };
  const answers = await Promise.all(
    Array.from({ length: 200 }, (_, n) => ledgers[n % 2].enqueue('work', n, options)),
  );
  const [{ id }, ...others] = answers.filter(({ created }) => created);
  expect([others, new Set(answers.map((answer) => answer.id))]).toEqual([[], new Set([id])]);
  await world.startWorker();
  await world.ledger.runs.result(id);
  expect(await world.runs()).toEqual([]);
  expect(await world.ledger.enqueue('work', 0, options)).toEqual({ id, created: false });
  expect(world.calls).toHaveLength(1);
});

test('a bulk enqueue is whole or nothing', async () => {
  const { ledger, runs } = await createWorld();
  const good = { job: mail, payload: { to: 'a' }, key: 'a' };
  await expect(ledger.enqueueMany([good, { job: mail, payload: { to: 1 } }])).rejects.toMatchObject(
    { code: 'InvalidPayload', problems: [{ path: [1, 'payload', 'to'] }] },
  );
  expect(await runs()).toEqual([]);
  const answers = await ledger.enqueueMany([good, { job: 'other', delay: '1h' }, good]);
  expect(answers).toMatchObject([
    { created: true },
    { created: true },
    { id: answers[0].id, created: false },
  ]);
  expect(await ledger.enqueueMany([])).toEqual([]);
});

describe('awaiting a result', () => {
  test('is not cheated by trimming, before or after the wait begins', async () => {
    const world = await createWorld();
    const { runs } = world.ledger;
    await world.ledger.schedules.apply({
      a: { every: '1s', job: 'work', payload: 5, successfulJobsHistoryLimit: 0 },
    });
    await world.ledger.startProducer();
    await expect.poll(() => world.runs('a', 'scheduled')).not.toEqual([]);
    const tick = runs.result((await world.runs('a', 'scheduled'))[0].id).catch(({ code }) => code);
    await world.startWorker({ then: ({ payload }) => ({ doubled: payload * 2 }) });
    const { id } = await world.ledger.enqueue('work', 21, { ttlSecondsAfterFinished: 0 });
    await expect.poll(() => runs.get(id)).toBeNull();
    expect(await runs.result(id)).toEqual({ doubled: 42 });
    expect(await tick).not.toBe('NotFound');
  });

  test('rejects with a code for each way of not getting one', async () => {
    const world = await createWorld();
    const { ledger } = world;
    await world.startWorker({
      then: ({ payload }) => (payload === 'big' ? 'x'.repeat(70_000) : fail()),
    });
    const failed = await ledger.enqueue('work', 1, { backoffLimit: 0 });
    await expect(ledger.runs.result(failed.id)).rejects.toMatchObject({
      code: 'JobFailed',
      reason: 'BackoffLimitExceeded',
      message: expect.stringContaining('no luck'),
    });
    await expect(ledger.runs.result('nope')).rejects.toMatchObject({ code: 'NotFound' });
    await expect(
      ledger.runs.result((await ledger.enqueue('work', 'big')).id),
    ).rejects.toMatchObject({ code: 'ResultNotKept' });
    const { id } = await ledger.enqueue('nobody');
    await expect(ledger.runs.result(id, { timeout: 20 })).rejects.toMatchObject({
      code: 'Timeout',
    });
    await expect(ledger.runs.result(id, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject(
      { name: 'TimeoutError' },
    );
    const waiting = ledger.runs.result(id).catch(({ code }) => code);
    await ledger.close();
    expect(await waiting).toBe('Closed');
  });
});

test('a subscriber hears every change in order, from any process, even if it throws', async () => {
  const world = await createWorld();
  const heard = [];
  const subscription = await (
    await world.open()
  ).runs.subscribe(({ state, reason }) => {
    heard.push(reason ?? state);
    throw new Error('careless');
  });
  await world.startWorker({ then: ({ attempt }) => attempt === 1 && fail() });
  await world.ledger.enqueue('work', 1, { backoff: { seconds: 0 } });
  await expect.poll(() => heard).toEqual(['waiting', 'running', 'Backoff', 'running', 'succeeded']);
  await subscription.stop();
});

test('a debounced run is replaced until it starts, and has one follow-up that waits for it', async () => {
  const world = await createWorld();
  const send = (payload, delay) =>
    world.ledger.enqueue('work', payload, { debounce: { key: 'k', delay } });
  const first = await send(1, '1h');
  expect(await send(2, 0)).toEqual({ id: first.id, created: false });
  const { opened, open } = gate();
  await world.startWorker({ then: () => opened });
  await world.reaches(first.id, { state: 'running' });

  const second = await send(3, 0);
  await world.reaches(second.id, { reason: 'AlreadyActive' });
  expect(await send(4, 0)).toEqual({ id: second.id, created: false });
  open();
  await world.ledger.runs.result(second.id);
  expect(world.calls.map(({ payload }) => payload)).toEqual([2, 4]);
  expect(await world.storedKeys()).not.toContain('debounces');
});

test("tenants' schedules are upserted, paged by label, and never pruned by an apply", async () => {
  const { schedules } = (await createWorld()).ledger;
  const daily = (tenant) => ({
    cron: '@daily',
    job: mail,
    payload: { to: 'a' },
    labels: { tenant },
  });
  for (const name of ['T1/a', 'T1/b', 'T1/c']) await schedules.upsert(name, daily('1'));
  await schedules.upsert('T2/a', { ...daily('2'), job: 'x', payload: { tenant: '1' } });
  expect(await schedules.upsert('T1/a', daily('1'))).toMatchObject({
    created: false,
    owner: 'api',
  });
  await expect(schedules.upsert('T1/a', { ...daily('1'), payload: {} })).rejects.toMatchObject({
    code: 'InvalidPayload',
  });
  await schedules.apply({}, { prune: true });

  const names = async (query) => (await schedules.list(query)).map(({ name }) => name);
  expect(await names({ labels: { tenant: '1' }, limit: 2 })).toEqual(['T1/a', 'T1/b']);
  expect(await names({ labels: { tenant: '1' }, limit: 2, after: 'T1/b' })).toEqual(['T1/c']);
  expect(await names({ search: 't2/' })).toEqual(['T2/a']);
});

test('after a flush, what a live process applied comes back, with no start runs', async () => {
  const world = await createWorld();
  const hourly = { every: '1h', runOnStart: true, job: 'work' };
  await world.ledger.schedules.apply(
    { kept: hourly, gone: hourly, replaced: hourly },
    { jobs: { once: { job: 'work' } } },
  );
  await world.ledger.schedules.remove('gone');
  await world.ledger.schedules.upsert('replaced', hourly, { adopt: true });
  await world.ledger.startProducer();
  await world.raw.del(await world.raw.keys(`${world.prefix}:*`));
  await expect.poll(() => world.ledger.schedules.list()).toMatchObject([{ name: 'kept' }]);
  expect(await world.runs()).toEqual([]);
});
