import { expect, test } from 'vitest';
import { serve } from './serve.js';

const job = { job: 'work' };

test('with a token, only the health routes are open, and a read-only token only reads', async () => {
  const { call } = await serve({
    env: { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' },
  });
  const status = async (line, token, body) =>
    (await call(line, body, token && { authorization: `Bearer ${token}` })).status;
  expect(await status('GET /healthz')).toBe(200);
  for (const path of ['/v1/runs', '/openapi.json', '/metrics', '/queues', '/healthz/x', '/nope']) {
    expect([await status(`GET ${path}`), await status(`GET ${path}`, 'ful')]).toEqual([401, 401]);
  }
  expect([
    await status('GET /v1/runs', 'read'),
    await status('POST /v1/runs', 'read', job),
    await status('POST /v1/runs', 'full', job),
  ]).toEqual([200, 403, 201]);
});

test("without a token, another site's page can neither write nor read", async () => {
  const { call, url, world } = await serve();
  for (const headers of [
    { origin: 'https://other.example', 'content-type': 'text/plain' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
    { host: `rebound.example:${url.port}`, origin: `http://rebound.example:${url.port}` },
    { host: '127.0.0.1.rebound.example', authorization: 'Bearer x' },
  ]) {
    expect([
      (await call('POST /v1/runs', job, headers)).status,
      (await call('GET /v1/runs', undefined, headers)).status,
    ]).toEqual([403, 403]);
  }
  expect(await world.runs()).toEqual([]);
  expect((await call('POST /v1/runs', job, { origin: url.origin })).status).toBe(201);
});

test.each([
  ['command', 'http', { command: 'true' }],
  ['http', 'command', { http: { url: 'http://127.0.0.1:1' } }],
])('%s work needs its own flag', async (kind, other, work) => {
  const { call, world } = await serve({ allowed: [other] });
  const every = '1h';
  const windows = { w: { start: '0 8 * * *', end: '0 9 * * *', onOpen: work } };
  await world.ledger.schedules.apply({ a: { every, ...work } }, { owner: 'api', windows });
  const { id } = await world.ledger.schedules.trigger('a');
  await world.ledger.runs.cancel(id);
  for (const [line, body] of [
    ['PUT /v1/schedules/b', { every, ...work }],
    ['PUT /v1/schedules/a', { every, ...job }],
    ['DELETE /v1/schedules/a'],
    ['DELETE /v1/windows/w'],
    ['POST /v1/schedules/a/trigger'],
    ['POST /v1/schedules/backfill?all=true', { from: '2020-01-01', to: '2020-01-01' }],
    [`POST /v1/runs/${id}/retry`],
  ]) {
    expect((await call(line, body)).body, line).toMatchObject({ status: 403, code: 'NotAllowed' });
  }
  expect((await call('POST /v1/retries', { state: 'cancelled' })).body.retried).toEqual([]);
  expect((await call('POST /v1/schedules/a/pause')).status).toBe(200);
  expect(
    (await (await serve({ allowed: [kind] })).call('PUT /v1/schedules/b', { every, ...work }))
      .status,
  ).toBe(201);
});

test('bull-board shows our jobs, and changes nothing', async () => {
  const { call, world } = await serve();
  const { id } = await world.ledger.enqueue('invoice', { customer: 'ada' }, { queue: 'billing' });
  const { body } = await call('GET /queues/api/queues?activeQueue=billing&status=waiting');
  expect(body.queues.find(({ name }) => name === 'billing')).toMatchObject({
    readOnlyMode: true,
    jobs: [{ id, name: 'invoice', data: { customer: 'ada' } }],
  });
  expect((await call('PUT /queues/api/queues/billing/empty')).status).toBe(405);
});

test("a browser's cookie is not the token, and is no use to another page", async () => {
  const { call, url } = await serve({ env: { CRONLEDGER_TOKEN: 'secret' } });
  const signIn = (token) =>
    call('POST /sign-in', `token=${token}`, {
      'content-type': 'application/x-www-form-urlencoded',
    });
  expect(await signIn('wrong')).toMatchObject({
    status: 401,
    headers: expect.not.objectContaining({ 'set-cookie': expect.anything() }),
  });
  const [cookie] = (await signIn('secret')).headers['set-cookie'];
  expect(cookie).toMatch(/^(?!.*secret).*HttpOnly/);
  const status = async (origin) => (await call('POST /v1/runs', job, { cookie, origin })).status;
  expect([await status(url.origin), await status('http://127.0.0.1:1')]).toEqual([201, 403]);
});
