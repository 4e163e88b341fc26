import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { fail } from '../../../test/support/handlers.js';
import { serve } from './serve.js';

test('200 requests at once with one key make one run', async () => {
  const { call, world } = await serve();
  const answers = await Promise.all(
    Array.from({ length: 200 }, () =>
      call('POST /v1/runs', { job: 'work' }, { 'idempotency-key': 'k' }),
    ),
  );
  const [run, ...others] = await world.runs();
  expect(others).toEqual([]);
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(199).fill(200), 201]);
  expect(new Set(answers.map(({ headers }) => headers.location))).toEqual(
    new Set([`/v1/runs/${run.id}`]),
  );
});

test('every operation answers as the OpenAPI document says', async () => {
  const { call, world } = await serve({ startAt: '2027-01-04T08:30:00Z' });
  const { body: document } = await call('GET /openapi.json');
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  const untried = new Map(
    Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, one]) => [`${method.toUpperCase()} ${path}`, one]),
    ),
  );
  const operations = new Map(untried);
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const use = async (line, name, body) => {
    const key = line.split('?')[0];
    const answer = await call(line.replaceAll(/\{\w+\}/g, encodeURIComponent(name)), body);
    const { responses, requestBody } = operations.get(key);
    const fits = (content, value) =>
      ajv.validate(content?.['application/json'].schema ?? false, value);
    expect(
      fits(responses[answer.status]?.content, answer.body),
      `${line}: ${JSON.stringify(answer.body)}`,
    ).toBe(true);
    if (body) expect(fits(requestBody.content, body), line).toBe(true);
    untried.delete(key);
    return answer.body;
  };

  const name = 'tenant:42/pause';
  await world.startWorker({
    then: (run) => (run.log('hello'), run.payload === 'bad' ? fail() : run.step('count', () => 7)),
  });
  await world.ledger.schedules.apply(
    {},
    { windows: { 'shop/web': { start: '0 8 * * *', end: '0 9 * * *', desiredReplicas: 3 } } },
  );
  expect(
    await use('PUT /v1/schedules/{name}', name, {
      cron: '0 12 * * *',
      job: 'work',
      labels: { a: 'b=c' },
    }),
  ).toMatchObject({ name, next: '2027-01-04T12:00:00.000Z' });
  expect((await use('GET /v1/schedules?label=a=b=c')).items).toHaveLength(1);
  const { id } = await use('POST /v1/schedules/{name}/trigger', name);
  expect(await use('GET /v1/runs/{id}/result', id)).toEqual({ result: 7 });
  expect(await use('GET /v1/runs/{id}/logs', id)).toMatchObject([{ text: 'hello' }]);
  await use('GET /v1/runs/{id}', id);
  await use('POST /v1/runs/{id}/retry', id, { force: true });
  const { id: later } = await use('POST /v1/runs', '', { job: 'work', delay: '1h' });
  await use('POST /v1/runs/{id}/send', later, { name: 'go', data: [1], key: 'k' });
  await use('POST /v1/runs/{id}/cancel', later);
  expect(await use('GET /v1/runs/{id}/children', id)).toEqual([]);
  expect(await use('GET /v1/runs/{id}/steps', id)).toMatchObject([{ name: 'count', result: 7 }]);
  await world.reaches(
    (await use('POST /v1/runs', '', { job: 'work', payload: 'bad', backoffLimit: 0 })).id,
    { state: 'failed' },
  );
  const failures = 'GET /v1/runs?queue=default&since=2027-01-04&until=2027-01-04&state=failed';
  const [failed] = (await use(failures)).items;
  expect((await use(`${failures}&error=unheard`)).items).toEqual([]);
  expect((await use('POST /v1/retries', '', { queue: 'default', dryRun: true })).retried).toEqual([
    { id: '', retryOf: failed.id },
  ]);
  await use('POST /v1/runs', '', { job: 'work', delay: '1h', key: 'a/b', group: 'acme' });
  for (const dryRun of [true, false])
    expect(await use('POST /v1/cancellations', '', { group: 'acme', dryRun })).toEqual({
      cancelled: 1,
    });
  expect(await use('GET /v1/runs/by-key?job=work&key=a%2Fb')).toMatchObject({ state: 'cancelled' });
  expect((await use('POST /v1/retries', '', { job: 'work' })).retried).toHaveLength(1);
  await use('GET /v1/runs?state=failed');
  expect((await use('GET /v1/failures?since=1h')).errors).not.toEqual([]);
  expect((await use('GET /v1/stats?job=work&since=1h&step=5m')).items).toMatchObject([
    { job: 'work', cancelled: 2, stepMs: 300_000 },
  ]);

  const bodies = {
    pause: { for: '1h' },
    resume: undefined,
    postpone: { by: '1h' },
    skip: {},
    unskip: {},
    backfill: { from: '2027-01-03', to: '2027-01-03' },
  };
  for (const form of ['{name}/VERB', 'VERB?all=true']) {
    for (const [verb, body] of Object.entries(bodies))
      expect(
        await use(`POST /v1/schedules/${form.replace('VERB', verb)}`, name, body),
      ).toMatchObject([{ schedule: name }]);
  }
  for (const path of ['', '/explain', '/edits']) await use(`GET /v1/schedules/{name}${path}`, name);
  await use('GET /v1/graph/{name}', name);
  await use('POST /v1/doctor/repair');
  expect(await use('GET /v1/time?text=2027-03-14&timeZone=America/Los_Angeles&bound=end')).toEqual({
    at: '2027-03-15T06:59:59.999Z',
  });
  for (const path of ['overview', 'doctor', 'timeline?ahead=1d', 'runs/{id}/explain'])
    await use(`GET /v1/${path}`, id);
  await use('DELETE /v1/schedules/{name}', name);
  await use('PATCH /v1/queues/{name}', 'mail', { concurrency: 2 });
  expect(await use('GET /v1/queues/{name}', 'mail')).toEqual({
    concurrency: 2,
    rateLimit: null,
    partitions: 1,
  });
  await use('PATCH /v1/queues/{name}', 'mail', { perGroup: { ordered: true } });
  for (const path of ['{name}/groups/{group}', '{name}'])
    for (const verb of ['resume', 'pause']) await use(`POST /v1/queues/${path}/${verb}`, 'mail');
  await use('PATCH /v1/queues/{name}/groups/{group}', 'mail', { weight: 2 });
  for (const path of ['', '/{name}/status', '/{name}/groups', '/{name}/groups/{group}'])
    await use(`GET /v1/queues${path}`, 'mail');
  await use('DELETE /v1/queues/{name}/groups/{group}/limits', 'mail');
  await use('GET /v1/windows');
  expect(await use('GET /v1/windows/{name}', 'shop/web')).toMatchObject({
    active: true,
    desiredReplicas: 3,
  });
  world.travel('2027-01-04T09:00:00Z');
  expect((await call('GET /v1/windows/shop/web')).body).toMatchObject({
    active: false,
    desiredReplicas: 0,
  });
  await use('DELETE /v1/windows/{name}', 'shop/web');
  expect([...untried.keys()]).toEqual([]);
});

test('statistics come in pages', async () => {
  const { call, world } = await serve();
  for (const job of ['a', 'b'])
    await world.ledger.runs.cancel((await world.ledger.enqueue(job)).id);
  const { body: first } = await call('GET /v1/stats?limit=1');
  const { body: second } = await call(`GET /v1/stats?limit=1&cursor=${first.nextCursor}`);
  expect([first, second]).toMatchObject([
    { items: [{ job: 'a' }] },
    { items: [{ job: 'b' }], nextCursor: null },
  ]);
  expect((await call('GET /v1/stats?since=soon')).status).toBe(400);
});

test('pages hold still while runs arrive', async () => {
  const { call, world } = await serve();
  const made = await world.ledger.enqueueMany(Array(5).fill({ job: 'work', at: '2020-01-01' }));
  const seen = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await call(`GET /v1/runs?limit=2&cursor=${cursor}`);
    seen.push(...body.items.map(({ id }) => id));
    cursor = body.nextCursor;
    await world.ledger.enqueue('work');
  }
  expect(seen.sort()).toEqual(made.map(({ id }) => id).sort());
});

test.each([
  ['POST /v1/runs', { job: 'a', priorty: 1 }, 400, /did you mean "priority"/],
  ['POST /v1/runs', { command: 'id' }, 400, /unknown key "command"/],
  ['POST /v1/runs', '{"job":', 400, /cannot be read/],
  ['POST /v1/runs', '{"job":"a","payload":12345678901234567890}', 400, /too long/],
  ['POST /v1/runs', { job: 'a', payload: 'x'.repeat(2 ** 20) }, 413, /1 MiB/],
  ['PUT /v1/schedules/a', { cron: '61 * * * *', job: 'a' }, 400, /minute/],
  ['GET /v1/runs?cursor=x', undefined, 400, /nextCursor/],
  ['GET /v1/runs?limit=1001', undefined, 400, /1 to 1000/],
  ['GET /v1/runs/%E0', undefined, 400, /decode/],
  ['POST /v1/schedules/pause', undefined, 400, /all=true/],
  ['POST /v1/schedules/pause?label=__proto__=x', undefined, 400, /__proto__/],
  ['POST /v1/schedules/a/trigger', { payload: 1 }, 400, /no body/],
  ['DELETE /v1/schedules/a', undefined, 404, /no schedule/],
  ['GET /v1/windows/a', undefined, 404, /no window/],
  ['GET /v2', undefined, 404, /openapi/],
])('%s is refused as a problem %#', async (line, body, status, detail) => {
  expect(await (await serve()).call(line, body)).toMatchObject({
    status,
    headers: { 'content-type': 'application/problem+json' },
    body: { status, code: expect.any(String), detail: expect.stringMatching(detail) },
  });
});
