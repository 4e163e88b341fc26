import { readFile } from 'node:fs/promises';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '#engine';
import { ownRedis } from '../../../test/support/own-redis.js';
import { createWorld } from '../../../test/support/world.js';
import { parseAddress } from '../src/address.js';
import { Connection } from '../src/connection.js';

async function worldOnOwnRedis(settings) {
  const server = await ownRedis(settings);
  await server.start();
  return { server, world: await createWorld({ redis: server.url }) };
}

const messages = (world, level) =>
  world.logs.filter((log) => log.level === level).map((log) => log.message);

test('a newer stored format is refused by name, at start and by processes already running', async () => {
  const world = await createWorld();
  expect(await world.raw.hget(world.keys.format, 'version')).toBe('2');
  await world.raw.hset(world.keys.format, 'version', '3');
  const refusal = {
    code: 'UnsupportedFormat',
    message: expect.stringContaining('format version 3'),
  };
  await expect(world.open()).rejects.toMatchObject(refusal);
  await expect(world.ledger.enqueue('work')).rejects.toMatchObject(refusal);
  expect(await world.storedKeys()).toEqual([]);
});

test.each([
  ['a wrong password', ':hunter2@', '', 'WRONGPASS'],
  ['no password', '', '', 'NOAUTH'],
  ['a database that does not exist', ':right@', '/99', 'DB index is out of range'],
])('%s is named, and no password is shown', async (_, credentials, database, cause) => {
  const server = await ownRedis({ requirepass: 'right' });
  await server.start();
  const redis = `redis://${credentials}127.0.0.1:${server.port}${database}`;
  const error = await connect({ redis }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: 'RedisUnavailable',
    message: expect.stringContaining(cause),
  });
  expect(inspect(error, { depth: 9 })).not.toMatch(/hunter2|right/);
});

test.each([
  'redis://user:1/hunter2@127.0.0.1',
  'redis://:hunter2%@127.0.0.1',
  'http://:hunter2@127.0.0.1',
  'hunter2',
])('the URL %s is refused without being shown', async (redis) => {
  const error = await connect({ redis }).catch((thrown) => thrown);
  expect(error.code).toBe('InvalidInput');
  expect(error.message).not.toContain('hunter2');
});

test('while Redis is away enqueue rejects and is not sent later; then work resumes', async () => {
  const { server, world } = await worldOnOwnRedis();
  await world.ledger.schedules.apply({ a: { every: '1s', job: 'work', catchUp: 'all' } });
  const services = await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  const health = () => services.map(({ healthy }) => healthy);
  await expect.poll(() => world.calls.length).toBeGreaterThan(0);

  await server.stop();
  await expect.poll(health).toEqual([false, false]);
  await expect(world.ledger.enqueue('never')).rejects.toMatchObject({ code: 'RedisUnavailable' });
  await server.start();

  const wanted = world.calls.length + 4;
  await expect.poll(() => world.calls.length).toBeGreaterThanOrEqual(wanted);
  await expect.poll(health).toEqual([true, true]);
  const seconds = world.calls.map(({ scheduledAt }) => scheduledAt / 1000);
  expect(seconds).toEqual(seconds.map((_, index) => seconds[0] + index));
  expect((await world.runs()).filter(({ job }) => job === 'never')).toEqual([]);
  expect(messages(world, 'warn')[0]).toMatch(/^cannot reach Redis at 127.0.0.1:\d+ .*; retrying$/);
});

test('a worker cut off from Redis aborts its attempt, and can still be stopped', async () => {
  const { server, world } = await worldOnOwnRedis();
  await world.startWorker({ leaseSeconds: 2, then: () => new Promise(() => {}) });
  await world.ledger.enqueue('work');
  await expect.poll(() => world.calls.length).toBe(1);
  await server.stop();
  await expect.poll(() => world.calls[0].signal.reason?.code).toBe('WorkerLost');
  await world.ledger.close();
});

test('an eviction policy gets a warning, and a flush an error', async () => {
  const { world } = await worldOnOwnRedis({ 'maxmemory-policy': 'allkeys-lru' });
  await world.ledger.startProducer();
  expect(messages(world, 'warn')).toEqual([expect.stringContaining('maxmemory-policy noeviction')]);
  await world.raw.flushall();
  await expect
    .poll(() => messages(world, 'error'))
    .toEqual([expect.stringContaining('lost the ledger')]);
});

test('a full Redis refuses an enqueue whole, and takes it once there is room', async () => {
  const { world } = await worldOnOwnRedis();
  const enqueue = () => world.ledger.enqueue('work', null, { key: 'k' });
  await world.raw.config('SET', 'maxmemory', '1');
  await expect(enqueue()).rejects.toMatchObject({
    code: 'RedisRefused',
    message: expect.stringMatching(/is at maxmemory; new work is refused until .*\(OOM /),
  });
  await world.raw.config('SET', 'maxmemory', '0');
  expect(await enqueue()).toMatchObject({ created: true });
});

test('a ledger that has used many queues closes cleanly', async () => {
  const { ledger } = await createWorld();
  const warnings = [];
  const note = (warning) => warnings.push(warning.message);
  process.on('warning', note);
  for (let queue = 0; queue < 15; queue++)
    await ledger.enqueue('work', null, { queue: `q${queue}` });
  await ledger.close();
  process.off('warning', note);
  expect(warnings).toEqual([]);
});

test.each([
  ['redis://:c2VjcmV0=@127.0.0.1', 'redis://:c2VjcmV0=@127.0.0.1', true],
  ['redis://:c2VjcmV0=@127.0.0.1', 'rediss://other:c2VjcmV0%3D@127.0.0.2/3', true],
  ['redis://:c2VjcmV0=@127.0.0.1', 'c2VjcmV0=', true],
  ['redis://127.0.0.1', 'redis://127.0.0.1', true],
  ['redis://127.0.0.1', 'redis://127.0.0.1/3', false],
  ['redis://:bin@127.0.0.1', '/usr/bin', false],
])('with %s, a variable holding %s is withheld: %s', (url, value, withheld) => {
  expect(parseAddress(url).isRevealedBy(value)).toBe(withheld);
});

test('a failure that has nothing to do with the connection is not reported as an outage', async () => {
  const { redis, logger } = await createWorld();
  const connection = new Connection(parseAddress(redis));
  onTestFinished(() => connection.close());
  await connection.reach(() => connection.send((client) => client.ping()), { logger });

  await expect(connection.send(() => readFile('no-such.lua'))).rejects.toMatchObject({
    code: 'ENOENT',
  });
  await expect(connection.send((client) => client.noSuchMethod())).rejects.toThrow(TypeError);
});
