import { expect, test } from 'vitest';
import { serve } from './serve.js';

const GROUPS = '/v1/queues/default/groups';

test.each(['tenant:42', 'a/b', 'a/pause', '*', 'two words', 'żółw 🐢', '100%', 'status'])(
  'a group named %j is enqueued to, paused, limited and resumed',
  async (name) => {
    const { call, world } = await serve();
    const path = `/v1/queues/eu%2Fmail/groups/${encodeURIComponent(name)}`;
    expect((await call(`POST ${path}/pause`)).body).toMatchObject({ name, paused: true });
    const { body: run } = await call('POST /v1/runs', {
      job: 'work',
      queue: 'eu/mail',
      group: name,
    });
    await world.startWorker({ queues: ['eu/mail'] });
    expect((await call(`GET /v1/runs/${run.id}`)).body).toMatchObject({
      group: name,
      reason: 'GroupPaused',
    });
    await call(`PATCH ${path}`, { rateLimit: { max: 1, duration: '1s' } });
    expect((await call(`GET ${path}`)).body).toMatchObject({
      waiting: 1,
      ownLimits: ['rateLimit'],
    });
    expect((await call(`DELETE ${path}/limits`)).body).toMatchObject({ rateLimit: null });
    await call(`POST ${path}/resume`);
    await world.reaches(run.id, { state: 'succeeded' });
    expect((await call(`GET ${path}`)).body).toMatchObject({ status: 404, code: 'NotFound' });
  },
);

test("a queue's limits are still read by a name whose slash is not encoded", async () => {
  const { call } = await serve();
  await call('PATCH /v1/queues/eu/mail', { concurrency: 2 });
  await call('POST /v1/queues/eu%2Fmail/pause');
  expect((await call('GET /v1/queues/eu/mail')).body).toMatchObject({ concurrency: 2 });
  expect((await call('GET /v1/queues')).body).toMatchObject([{ name: 'eu/mail', paused: true }]);
});

test.each([
  ['', ['c', 'b', 'a', 'd']],
  ['&paused=true', ['c', 'a', 'd']],
])('groups come in pages, largest backlog first: %j', async (filter, wanted) => {
  const { call } = await serve({ partitions: 3 });
  for (const group of 'abbccc') await call('POST /v1/runs', { job: 'work', group });
  for (const group of 'dac') await call(`POST ${GROUPS}/${group}/pause`);
  const seen = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await call(`GET ${GROUPS}?limit=2&cursor=${cursor}${filter}`);
    seen.push(...body.items.map(({ name }) => name));
    cursor = body.nextCursor;
  }
  expect(seen).toEqual(wanted);
});

test('setting a limit that holds in each partition says so', async () => {
  const { call } = await serve({ partitions: 3 });
  const noticesOf = async (path, body) => (await call(`PATCH ${path}`, body)).body.notices;
  const each = (what) => expect.stringMatching(`${what}.* in each of the 3 partitions`);
  expect(await noticesOf('/v1/queues/a', { concurrency: 1, perGroup: { ordered: true } })).toEqual([
    each('these limits'),
    each('its schedules'),
  ]);
  expect(await noticesOf(`${GROUPS}/a`, { weight: 2 })).toEqual([each('a weight')]);
  expect(await noticesOf(`${GROUPS}/a`, { weight: null })).toBeUndefined();
});

test.each([
  [`PATCH ${GROUPS}/a`, { weight: 0 }, /^weight: expected a whole number from 1 to 1000/],
  [`PATCH ${GROUPS}/a`, { concurency: 1 }, /did you mean "concurrency"/],
  [`PATCH ${GROUPS}/a`, { rateLimit: { max: 1 } }, /^rateLimit.duration/],
  ['PATCH /v1/queues/a', { concurrency: 1, perGroup: { ordered: 'x' } }, /^perGroup.ordered/],
  [`POST ${GROUPS}/a%0Ab/pause`, undefined, /^group: expected a name/],
  [`POST ${GROUPS}/a/pause`, { for: '1h' }, /takes no body/],
  ['POST /v1/queues/a:b/pause', undefined, /^queue: expected a queue name/],
  [`GET ${GROUPS}?cursor=MQ`, undefined, /expected a group/],
  ['POST /v1/runs', { job: 'work', group: '' }, /^group: expected a name/],
])('%s with %j is refused, and changes nothing', async (line, sent, detail) => {
  const { call } = await serve();
  const { body } = await call(line, sent);
  expect(body).toMatchObject({ status: 400, detail: expect.stringMatching(detail) });
  expect((await call('GET /v1/queues')).body).toEqual([]);
});
