import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Store } from '#redis';
import { createWorld } from '../../../../test/support/world.js';

const START = '2027-01-04T00:00:30Z';

export async function emptyLedger(redis) {
  const world = await createWorld({ redis, startAt: START });
  world.freeze(START);
  const { home } = await world.open((options) => Store.open(options));
  return { ...world, home };
}

const READS = {
  string: (raw, key) => raw.getBuffer(key),
  hash: (raw, key) => raw.hgetallBuffer(key),
  list: (raw, key) => raw.lrange(key, 0, -1),
  set: async (raw, key) => (await raw.smembers(key)).sort(),
  zset: (raw, key) => raw.zrange(key, 0, -1, 'WITHSCORES'),
  stream: (raw, key) => raw.xrange(key, '-', '+'),
};

export async function forEachKey({ raw, prefix }, read) {
  const keys = await raw.keys(`${prefix}:*`);
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await read(key)])));
}

// Not DUMP, whose order can change when a hash is only read.
export const contentsOf = (world) =>
  forEachKey(world, async (key) => {
    const content = await READS[await world.raw.type(key)](world.raw, key);
    return JSON.stringify(
      content.constructor === Object ? Object.entries(content).sort() : content,
    );
  });

/** The text of each line that an error names. Each version of Redis has its own words around them. */
export function linesNamedBy({ message }) {
  expect(message).not.toContain('user_script');
  const places = [...message.matchAll(/([a-z]+\/[a-z-]+\.lua):(\d+)/g)];
  return places.map(
    ([, path, line]) => readFileSync(`libs/redis/lua/${path}`, 'utf8').split('\n')[line - 1],
  );
}

export const failureOf = (call) =>
  call.then(
    () => undefined,
    (error) => error,
  );

export const request = (id, more) => ({
  id,
  job: 'work',
  queue: 'default',
  work: '{"job":"work"}',
  policy: {},
  ...more,
});
