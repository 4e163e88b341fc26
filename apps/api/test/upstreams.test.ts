import { expect, test } from 'vitest';
import { serve } from './serve.js';

test('a pipeline is defined, guarded, backfilled and retried', async () => {
  const { call, world } = await serve();
  const yearly = { cron: '@yearly', job: 'work', backoffLimit: 0 };
  const putReport = () => call('PUT /v1/schedules/report', { ...yearly, after: ['extract'] });
  expect((await putReport()).body).toMatchObject({ status: 400, code: 'InvalidInput' });
  await call('PUT /v1/schedules/extract', yearly);
  expect((await putReport()).body.upstreams).toEqual(['extract']);
  expect((await call('DELETE /v1/schedules/extract')).body).toMatchObject({ status: 409 });

  const range = { from: '2024-01-01', to: '2024-01-01' };
  const { body: ticks } = await call('POST /v1/schedules/backfill?name=extract&name=report', range);
  await call(`POST /v1/runs/${ticks[0].run}/cancel`);
  await world.startWorker();
  await world.reaches(ticks[1].run, { reason: 'UpstreamFailed' });

  const { body } = await call(`POST /v1/runs/${ticks[0].run}/retry`, { downstream: true });
  await world.reaches(body.downstream[0].id, { state: 'succeeded' });
  expect((await call(`GET /v1/runs/${body.downstream[0].id}`)).body.upstreams).toMatchObject([
    { schedule: 'extract', id: body.id, state: 'succeeded' },
  ]);
  expect((await call('POST /v1/retries', { job: 'work', downstream: true })).status).toBe(400);
});
