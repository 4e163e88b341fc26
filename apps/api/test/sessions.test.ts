import { expect, test } from 'vitest';
import { ownRedis } from '../../../test/support/own-redis.js';
import { serve } from './serve.js';

const env = { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' };
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const PAGE = { accept: 'text/html' };

const signIn = ({ call }, token, { query = '', ...headers } = {}) =>
  call(`POST /sign-in${query}`, `token=${token}`, { ...FORM, ...headers });
const cookieOf = async (...given) =>
  (await signIn(...given)).headers['set-cookie'][0].split(';')[0];
const rightsAt = async ({ call }, cookie) => {
  const { status, body } = await call('GET /session', undefined, { cookie });
  return body.rights ?? status;
};

test('signing out ends that session on every server of the ledger, and no other', async () => {
  const one = await serve({ env });
  const two = await serve({ env, prefix: one.world.prefix });
  const [cookie, colleague] = [await cookieOf(one, 'full'), await cookieOf(one, 'read')];
  expect(await rightsAt(two, cookie)).toBe('write');

  expect((await two.call('POST /sign-out', undefined, { cookie })).status).toBe(303);
  for (const server of [one, two]) {
    expect([await rightsAt(server, cookie), await rightsAt(server, colleague)]).toEqual([
      401,
      'read',
    ]);
    expect((await server.call('POST /v1/runs', { job: 'work' }, { cookie })).status).toBe(401);
  }
  const again = await one.call('POST /sign-out', undefined, { cookie, origin: one.url.origin });
  expect(again.headers.location).toBe('./sign-in');
  const [key, ...others] = await one.world.raw.keys(`${one.world.keys.base}session:*`);
  expect(others).toEqual([]);
  expect(await one.world.raw.ttl(key)).toBeGreaterThan(0);
});

test('a session is of one ledger and one token, and the next sign-in replaces it', async () => {
  const server = await serve({ env });
  const cookie = await cookieOf(server, 'full');
  const changed = await serve({ env: { CRONLEDGER_TOKEN: 'new' }, prefix: server.world.prefix });
  expect([await rightsAt(await serve({ env }), cookie), await rightsAt(changed, cookie)]).toEqual([
    401, 401,
  ]);
  const next = await cookieOf(server, 'read', { cookie });
  expect([await rightsAt(server, cookie), await rightsAt(server, next)]).toEqual([401, 'read']);
});

test("signing in leads back only to the server's own pages", async () => {
  const server = await serve({ env });
  const { location } = (await server.call('GET /queues/queue/a%2Fb?status=failed', undefined, PAGE))
    .headers;
  expect(location).toMatch(/^\.\.\/\.\.\/sign-in\?/);
  const leadsTo = async (query) => (await signIn(server, 'full', { query })).headers.location;
  expect(await leadsTo(new URL(location, server.url).search)).toBe(
    './queues/queue/a%2Fb?status=failed',
  );
  expect(await leadsTo('?next=//other.example')).toBe('./');
});

test('an outage ends no session and starts none, and lets a cookie load only the pages', async () => {
  const redis = await ownRedis();
  await redis.start();
  const server = await serve({ env, redis: redis.url });
  const cookie = await cookieOf(server, 'full');
  await redis.stop();
  const answers = await Promise.all([
    server.call('GET /', undefined, { cookie, ...PAGE }),
    server.call('GET /openapi.json', undefined, { cookie }),
    server.call('POST /sign-out', undefined, { cookie }),
    signIn(server, 'full'),
  ]);
  expect(answers).toMatchObject([
    { status: 200 },
    { status: 503, body: { code: 'RedisUnavailable' } },
    { status: 503, body: expect.stringContaining('still signed in') },
    { status: 503, body: expect.stringContaining('No session could be started') },
  ]);
  await redis.start();
  await expect.poll(() => rightsAt(server, cookie)).toBe('write');
});

test("an action is credited to the dashboard only if it comes from the server's own page", async () => {
  const { call, url, world } = await serve();
  await world.ledger.schedules.apply({ a: { every: '1h', job: 'work' } });
  await call('POST /v1/schedules/a/pause', undefined, { origin: url.origin });
  await call('POST /v1/schedules/a/resume');
  expect((await world.ledger.schedules.edits('a')).slice(0, 2)).toMatchObject([
    { action: 'resumed', by: expect.stringMatching(/^the HTTP API on /) },
    { action: 'paused', by: expect.stringMatching(/^the dashboard on /) },
  ]);
});
