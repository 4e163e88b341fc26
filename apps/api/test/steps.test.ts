import { expect, test, vi } from 'vitest';
import { serve } from './serve.js';

test('a run is sent a message, has children, and is retried with and without its steps', async () => {
  const { call, world } = await serve();
  const charge = vi.fn();
  await world.startWorker({
    async then(run) {
      if (run.parent) return;
      await run.step('charge', charge);
      await run.children('all', [{ job: 'work' }]);
      return run.receive('reply');
    },
  });
  const { id } = (await call('POST /v1/runs', { job: 'work' })).body;
  const send = async (body, headers) =>
    (await call(`POST /v1/runs/${id}/send`, body, headers)).body;
  expect(await send({ data: 1 })).toMatchObject({ status: 400, problems: [{ path: ['name'] }] });
  expect(await send({ name: 'reply', data: 1, key: 'k' })).toEqual({ sent: true });
  expect(await world.ledger.runs.result(id)).toEqual({ data: 1 });
  expect(await send({ name: 'reply' }, { 'idempotency-key': 'k' })).toEqual({ sent: false });
  expect(await send({ name: 'reply' })).toMatchObject({ status: 409, code: 'WrongState' });
  expect((await call(`GET /v1/runs?parent=${id}`)).body.items).toMatchObject([{ parent: id }]);
  expect((await call('GET /v1/runs/nope/steps')).status).toBe(404);

  const { body: kept } = await call(`POST /v1/runs/${id}/retry`, { force: true });
  await world.ledger.runs.result(kept.id);
  expect(charge).toHaveBeenCalledTimes(1);
  await call('POST /v1/retries', { state: 'succeeded', force: true, fromScratch: true });
  await expect.poll(() => charge).toHaveBeenCalledTimes(2);
});

test('the read-only token reads steps, and sends nothing', async () => {
  const { call, world } = await serve({
    env: { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' },
  });
  const { id } = await world.ledger.enqueue('work');
  const headers = { authorization: 'Bearer read' };
  expect((await call(`GET /v1/runs/${id}/steps`, undefined, headers)).body).toEqual([]);
  expect((await call(`POST /v1/runs/${id}/send`, { name: 'go' }, headers)).status).toBe(403);
});

test('the first 50 children are listed, each with its step', async () => {
  const { call, world } = await serve();
  await world.startWorker({
    async then(run) {
      if (run.parent) return;
      await run.children('keyed', [{ job: 'work', key: 'k' }]);
      await run.children(
        'many',
        Array.from({ length: 60 }, (_, n) => ({ job: 'other', group: `g${n}` })),
      );
    },
  });
  const { id } = await world.ledger.enqueue('work');
  await expect
    .poll(async () => (await call(`GET /v1/runs/${id}/children`)).body)
    .toMatchObject([
      { step: 'keyed', job: 'work', state: 'succeeded' },
      ...Array(49).fill({ step: 'many', job: 'other', state: 'waiting' }),
    ]);
  expect((await call('GET /v1/runs/nope/children')).status).toBe(404);
});
