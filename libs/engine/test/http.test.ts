import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { freePort } from '../../../test/support/own-redis.js';
import { createWorld } from '../../../test/support/world.js';

afterEach(() => vi.unstubAllEnvs());

async function serve(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers, socket } = request;
    requests.push({ method, url, headers, socket, body: await text(request) });
    answer(response, requests.length);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

async function call(fields, { name = 'a', allowHttp = true } = {}) {
  const world = await createWorld();
  await world.ledger.schedules.apply(
    {},
    { jobs: { [name]: { backoffLimit: 0, backoff: { seconds: 0 }, ...fields } } },
  );
  await world.startWorker({ allowHttp, allowCommands: true });
  const [{ id }] = await world.runs(name);
  return { world, id, reaches: (outcome) => world.reaches(id, outcome) };
}

test('incident 5d: a reply other than 2xx is a failed attempt, retried with the same key', async () => {
  vi.stubEnv('AUTH', 'Bearer hunter2');
  const { url, requests } = await serve((response, count) =>
    count === 1
      ? response.writeHead(500).end('no such token: hunter2')
      : response.writeHead(201).end('made'),
  );
  const http = { url: `${url}/hook?a=1`, headers: { Authorization: { fromEnv: 'AUTH' } } };
  const { id, reaches } = await call({ http, payload: { text: "it's é" }, backoffLimit: 1 });

  await reaches({
    state: 'succeeded',
    result: { status: 201, body: 'made' },
    attemptHistory: [
      { cause: 'HttpStatus', httpStatus: 500, error: 'HTTP 500: no such token: *******' },
      { httpStatus: 201 },
    ],
  });
  const headers = {
    authorization: 'Bearer hunter2',
    'idempotency-key': id,
    'content-type': 'application/json',
  };
  const request = { method: 'POST', url: '/hook?a=1', headers, body: '{"text":"it\'s é"}' };
  expect(requests).toMatchObject([request, request]);
});

test.each(['POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'])(
  'a payload is sent with its length under %s',
  async (method) => {
    const { url, requests } = await serve((response) => response.end());
    const { reaches } = await call({ http: { url, method }, payload: { a: 'é' } });
    await reaches({ state: 'succeeded' });
    expect(requests).toMatchObject([
      { method, body: '{"a":"é"}', headers: { 'content-length': '10' } },
    ]);
  },
);

test('incident 5d: a refused connection is a failed attempt', async () => {
  const { reaches } = await call({ http: { url: `http://127.0.0.1:${await freePort()}` } });
  await reaches({
    state: 'failed',
    attemptHistory: [{ error: expect.stringContaining('ECONNREFUSED') }],
  });
});

test('a redirect is not followed, and a huge body is not kept', async () => {
  const { url, requests } = await serve((response) =>
    response.writeHead(302, { location: '/' }).end('x'.repeat(5e6)),
  );
  const run = await (await call({ http: { url } })).reaches({ state: 'failed' });
  expect(run.attemptHistory[0].error).toMatch(/^HTTP 302: x{4000,4100}…$/);
  expect(requests).toMatchObject([{ method: 'GET', body: '' }]);
});

test.each([
  ['never answers', () => {}],
  ['never ends its answer', (response) => response.write('.')],
])('the deadline cuts off a server that %s', async (_, answer) => {
  const { url, requests } = await serve(answer);
  await (
    await call({ http: { url }, activeDeadlineSeconds: 1 })
  ).reaches({ reason: 'DeadlineExceeded' });
  await expect.poll(() => requests[0].socket.destroyed).toBe(true);
});

test("a tick's key is sent as a valid header, whatever the schedule's name", async () => {
  const { url, requests } = await serve((response) => response.end());
  vi.stubEnv('HOOK', url);
  const world = await createWorld();
  await world.ledger.schedules.apply({
    '日 a:1': { every: '1s', http: { url: { fromEnv: 'HOOK' } } },
  });
  await Promise.all([world.ledger.startProducer(), world.startWorker({ allowHttp: true })]);
  await expect.poll(() => requests[0]?.headers['idempotency-key']).toMatch(/^%E6%97%A5%20a:1-\d+$/);
});

test('without allowHttp it waits, and nothing is sent', async () => {
  const { url, requests } = await serve((response) => response.end());
  await (
    await call({ http: { url } }, { allowHttp: false })
  ).reaches({ state: 'waiting', reason: 'NotAllowed' });
  expect(requests).toEqual([]);
});

test('a server that switches protocols fails the attempt', async () => {
  const { url } = await serve((response) =>
    response.writeHead(101, { connection: 'upgrade', upgrade: 'websocket' }).end(),
  );
  await (
    await call({ http: { url } })
  ).reaches({ attemptHistory: [{ error: expect.stringContaining('HTTP 101') }] });
});

test('the parts of a secret URL are masked when a server echoes them', async () => {
  const { url } = await serve((response) =>
    response.writeHead(404).end(`Cannot GET ${response.req.url}`),
  );
  vi.stubEnv('HOOK', `${url}/hook/abcdefgh?token=12345678`);
  const { reaches } = await call({ http: { url: { fromEnv: 'HOOK' } } });
  await reaches({
    attemptHistory: [{ error: 'HTTP 404: Cannot GET /hook/********?token=********' }],
  });
});

const SERVER_TIME = 'Sun, 06 Nov 1994 08:49:37 GMT';

test.each([
  ['120', 120],
  ['5', 30],
  ['Sun, 06 Nov 1994 08:59:37 GMT', 600],
  ['Sun Nov  6 08:59:37 1994', 600],
  ['Sat, 05 Nov 1994 08:59:37 GMT', 30],
  ['9'.repeat(400), 86_400],
  ['-120', 30],
  ['soon 2099', 30],
])('the retry waits for the longer of its back-off and Retry-After %#', async (value, seconds) => {
  const { url } = await serve((response) =>
    response.writeHead(429, { 'Retry-After': value, Date: SERVER_TIME }).end(),
  );
  const { world, id, reaches } = await call({
    http: { url },
    backoffLimit: 1,
    backoff: { seconds: 30 },
  });
  const { attemptHistory } = await reaches({ reason: 'Backoff' });
  const score = await world.raw.zscore(world.queue().toKey('delayed'), id);
  const waitMs = Math.floor(score / 4096) - Date.parse(attemptHistory[0].finishedAt);
  expect([attemptHistory[0].cause, waitMs]).toEqual(['HttpStatus', seconds * 1000]);
});
