// Nest routes a request before its guards run, and runs its pipes together. None of that may show.
import { expect, test, vi } from 'vitest';
import { serve } from './serve.js';

const TOKENS = { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' };

test.each([
  ['POST /v1/nope', undefined, 404],
  ['PUT /v1/runs', undefined, 404],
  ['OPTIONS /v1/runs', undefined, 404],
  ['POST /%E0', undefined, 404],
  ['POST /sign-in/', undefined, 404],
  ['POST /v1/runs/%E0/cancel', undefined, 400],
  ['POST /v1/runs', '{"job":', 400],
  ['POST /v1/nope', '{"job":', 400],
  ['POST /v1/runs', `"${'x'.repeat(2 ** 20)}"`, 413],
  ['POST /queues', undefined, 405],
])('%s is refused for its token before anything else %#', async (line, body, status) => {
  const { call } = await serve({ env: TOKENS });
  const statusFor = async (token) =>
    (await call(line, body, { authorization: `Bearer ${token}` })).status;
  expect([await statusFor('wrong'), await statusFor('read'), await statusFor('full')]).toEqual([
    401,
    403,
    status,
  ]);
});

test("every operation and the dashboard's files need the token", async () => {
  const { call } = await serve({ env: TOKENS });
  const read = { authorization: 'Bearer read' };
  const { paths } = (await call('GET /openapi.json', undefined, read)).body;
  for (const [path, methods] of Object.entries(paths)) {
    for (const method of Object.keys(methods)) {
      const line = `${method.toUpperCase()} ${path}`;
      expect((await call(line)).status, line).toBe(401);
    }
  }
  for (const line of ['GET /', 'GET /main.js', 'GET /session'])
    expect([(await call(line)).status, (await call(line, undefined, read)).status]).toEqual([
      401, 200,
    ]);
  expect((await call('GET /', undefined, { accept: 'text/html' })).headers.location).toBe(
    './sign-in',
  );
  expect(await call('OPTIONS /')).toMatchObject({ status: 200, headers: { allow: 'GET, HEAD' } });
});

test('without a token there is a dashboard, and no sign-in', async () => {
  const { call } = await serve();
  const status = async (line, headers) => (await call(line, undefined, headers)).status;
  expect([
    await status('GET /'),
    await status('GET /sign-in'),
    await status('POST /sign-out'),
  ]).toEqual([200, 404, 404]);
  for (const line of ['GET /', 'GET /sign-in', 'GET /queues'])
    expect(await status(line, { host: 'rebound.example' }), line).toBe(403);
});

test.each([
  ['POST /v1/schedules/a/trigger?x=1', /no body/],
  ['POST /v1/runs?x=1', /unknown key "x"/],
  ['PUT /v1/schedules/a?x=1', /unknown key "x"/],
  ['POST /v1/schedules/backfill', /all=true/],
  ['POST /v1/runs/none/retry', /no run/],
  ['PATCH /v1/queues/a:b', /^queue/],
])('%s, with a wrong body too, names its first fault', async (line, detail) => {
  const { body } = await (await serve()).call(line, { wrong: 1 });
  expect(body.detail).toMatch(detail);
});

test('a body too deep to parse is bad input', async () => {
  const { body } = await (await serve()).call('POST /v1/runs', '['.repeat(1e5) + ']'.repeat(1e5));
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining('too deep') });
});

test("a fault of the server's own goes to the log, and not to the caller", async () => {
  const { call, world } = await serve();
  const logged = vi.spyOn(world.logger, 'error').mockImplementation(() => undefined);
  vi.spyOn(Object.getPrototypeOf(world.ledger.windows), 'list').mockRejectedValue(
    new SyntaxError('private'),
  );
  const { body } = await call('GET /v1/windows?count=1');
  expect(body).toMatchObject({
    status: 500,
    code: 'Internal',
    detail: expect.not.stringContaining('private'),
  });
  expect(logged.mock.calls).toEqual([
    [{ method: 'GET', path: '/v1/windows', error: 'private' }, 'a request failed'],
  ]);
});
