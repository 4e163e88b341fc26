import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { openLedger } from '#engine';
import { createWorld } from '../../../test/support/world.js';
import { retryAfterMs } from '../src/operations/webhook.js';

/** `answer` gives the status and headers for each post. */
async function receiver(answer = () => [200]) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const [status, headers] = answer(body, posts.length);
    posts.push({ body, status, key: request.headers['idempotency-key'], at: Date.now() });
    response.writeHead(status, headers).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const taken = () =>
    posts.filter(({ status }) => status === 200).flatMap(({ body }) => body.alerts ?? [body]);
  return {
    posts,
    webhook: `http://127.0.0.1:${server.address().port}/hunter2`,
    taken,
    received: () => taken().map(({ kind, status }) => `${kind} ${status}`),
    told: () =>
      taken()
        .map(({ job }) => job)
        .sort(),
  };
}

const jobs = (count) => Array.from({ length: count }, (_, n) => `job-${n + 10}`);

/** Leaves an alert waiting for each job, with no sender. */
async function failAll(ledger, webhook, names, first = async () => {}) {
  await (await ledger.startAlerts({ webhook })).stop();
  await first();
  const fail = () => Promise.reject(new Error('no'));
  await ledger.startWorker({ handlers: Object.fromEntries(names.map((name) => [name, fail])) });
  for (const name of names) {
    const { id } = await ledger.enqueue(name, null, { backoffLimit: 0 });
    await expect(ledger.runs.result(id)).rejects.toMatchObject({ code: 'JobFailed' });
  }
}

const errorsOf = ({ logs }) =>
  logs.filter(({ level, message }) => level === 'error' && /alert/.test(message));

test('failures are one incident until a success, whoever sends and however often it is tried', async () => {
  const world = await createWorld();
  const { taken, webhook, received } = await receiver((_, index) => [index ? 200 : 503]);
  for (const ledger of [world.ledger, await world.open()]) await ledger.startAlerts({ webhook });
  await world.startWorker({ then: ({ payload }) => payload && Promise.reject(new Error('no')) });
  for (const bad of [true, true, false])
    await world.ledger.runs
      .result((await world.ledger.enqueue('work', bad, { backoffLimit: 0 })).id)
      .catch(() => {});
  await expect.poll(received).toEqual(['RunFailed firing', 'RunFailed resolved']);
  expect(taken()[1]).toMatchObject({
    incident: taken()[0].incident,
    job: 'work',
    message: 'Resolved: "work" has succeeded after 2 failed runs',
  });
  expect(JSON.stringify(world.logs)).toMatch(/^(?!.*hunter2).*answered 503/);
});

test('fire with every producer and worker dead, and recover', async () => {
  const world = await createWorld({ startAt: '2027-01-04T08:30:00Z' });
  const { taken, webhook, received } = await receiver();
  await world.ledger.schedules.apply({ '<!channel>': { cron: '@hourly', job: 'work' } });
  world.travel('2027-01-04T09:01:00Z');
  await world.ledger.startAlerts({ webhook, after: 0 });
  await expect.poll(() => received().sort()).toEqual(['NoWorker firing', 'ScheduleOverdue firing']);
  expect(
    taken()
      .map(({ text }) => text)
      .join(),
  ).toContain('&lt;!channel&gt;');
  await world.ledger.startProducer();
  await world.startWorker();
  await expect
    .poll(() => received().slice(2).sort())
    .toEqual(['NoWorker resolved', 'ScheduleOverdue resolved']);
});

test('a burst in many partitions is one post, sent again unchanged if it may have arrived', async () => {
  const world = await createWorld();
  const open = () =>
    world.open((options) => openLedger({ ...options, prefix: `${world.prefix}-4`, partitions: 4 }));
  const ledgers = [await open(), await open()];
  const { posts, webhook, told } = await receiver((_, index) => [
    index ? 200 : 504,
    { 'retry-after': '0' },
  ]);
  await failAll(ledgers[0], webhook, jobs(31));
  for (const ledger of ledgers) await ledger.startAlerts({ webhook });

  await expect.poll(told).toEqual(jobs(31));
  expect(posts).toMatchObject([{ status: 504 }, { key: posts[0].key, body: posts[0].body }]);
  expect(posts[1].at - posts[0].at).toBeGreaterThan(990);
  expect(posts[1].body).toMatchObject({ status: 'firing', kind: 'RunFailed' });
  for (const job of jobs(31)) expect(posts[1].body.text).toContain(`"${job}" failed`);
});

test('Retry-After also holds for the process that takes over', async () => {
  const world = await createWorld();
  const { posts, webhook, told } = await receiver((_, index) =>
    index ? [200] : [429, { 'retry-after': '3' }],
  );
  await failAll(world.ledger, webhook, jobs(1));
  const first = await world.ledger.startAlerts({ webhook });
  await expect.poll(() => posts.length).toBe(1);
  await first.stop();
  await (await world.open()).startAlerts({ webhook });

  await expect.poll(told).toEqual(jobs(1));
  expect(posts[1].at - posts[0].at).toBeGreaterThan(2990);
  expect(posts[1].body).not.toHaveProperty('alerts');
});

test.each([
  ['30', 30_000],
  ['0.5', 500],
  ['Sun, 06 Nov 1994 08:50:07 GMT', 30_000],
  ['Sunday, 06-Nov-94 08:50:07 GMT', 30_000],
  ['Sun Nov  6 08:50:07 1994', 30_000],
  ['-1', undefined],
  ['soon', undefined],
])("Retry-After: %s is read by the webhook's clock", (text, ms) => {
  const date = 'Sun, 06 Nov 1994 08:49:37 GMT';
  expect(retryAfterMs(new Headers({ 'retry-after': text, date }))).toBe(ms);
});

test('an alert that the webhook refuses is logged, and costs no other', async () => {
  const world = await createWorld();
  const { webhook, told } = await receiver(({ text }) => [text.includes('job-10') ? 400 : 200]);
  await failAll(world.ledger, webhook, jobs(5));
  await world.raw.lpush(`${world.keys.base}alerts`, '{"incident":{}}', '{"damaged');
  await world.ledger.startAlerts({ webhook });

  await expect.poll(told).toEqual(jobs(5).slice(1));
  expect(errorsOf(world).flatMap(({ alert }) => alert ?? [])).toEqual([
    '{"damaged',
    '{"incident":{}}',
    expect.stringContaining('"job-10" failed'),
  ]);
  expect(JSON.stringify(world.logs)).not.toContain('hunter2');
});

test('alerts that a full list has lost are counted, in the log and in the next post', async () => {
  const world = await createWorld();
  const { posts, webhook } = await receiver();
  const incident = { kind: 'NoWorker', since: 0, message: 'no worker is alive' };
  const old = Array.from({ length: 9999 }, (_, at) =>
    JSON.stringify({ status: 'firing', at, incident }),
  );
  await failAll(world.ledger, webhook, jobs(3), () =>
    world.raw.rpush(`${world.keys.base}alerts`, old),
  );
  await world.ledger.startAlerts({ webhook });

  await expect.poll(() => posts.length).toBeGreaterThan(1);
  expect(posts.slice(0, 2).map(({ body }) => body.dropped)).toEqual([2, undefined]);
  expect(posts[0].body.text).toContain('dropped 2 older alerts');
  expect(errorsOf(world).map(({ message }) => message)).toContainEqual(
    expect.stringContaining('dropped 2 older alerts'),
  );
});
