// The storage layer gathers a script's writes, and answers its reads as if they had been sent.
// Each step here goes through it on one key, and as a plain command on another.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';
import { luaCommand } from './support/lua.js';

const throughLayer = luaCommand(
  'steps',
  `
local MODULES = {
  sortedSet = require('storage.sorted-set'),
  list = require('storage.list'),
  set = require('storage.set'),
  hash = require('storage.hash'),
}

return require('storage.script').run(function(input)
  local answers = {}
  for index, step in ipairs(input.steps) do
    answers[index] = { value = MODULES[input.module][step[1]](input.key, unpack(step, 2)) }
  end
  return answers
end)`,
);

const names = (count) => Array.from({ length: count }, (_, index) => `m${index}`);
const nameAmong = (count) => fc.nat(count - 1).map((index) => `m${index}`);
const step = (name, ...given) => fc.tuple(fc.constant(name), ...given);
const often = (arbitrary, weight = 3) => ({ arbitrary, weight });
const stepsOf = (...kinds) =>
  fc.array(fc.oneof(...kinds), { minLength: 1, maxLength: 40, size: 'max' });

const nothing = () => undefined;
const numberOf = (text) => (text === null || text === undefined ? undefined : Number(text));
const scoreIn = (reply) => numberOf(reply.flat()[1]);

// Few members and fewer scores, so that there are repeats and ties.
const member = nameAmong(12);
const score = fc.integer({ min: -2, max: 5 });
const limit = fc.nat(6);

const sortedSet = {
  stored: fc.array(step('add', member, score), { maxLength: 20, size: 'max' }),
  steps: stepsOf(
    often(step('add', member, score)),
    often(step('remove', member)),
    step('score', member),
    step('scores', fc.array(member)),
    step('count'),
    step('count', score),
    step('range', score, score, limit),
    step('upTo', score, limit),
    step('latest', score, fc.integer({ min: 1, max: 6 })),
    step('first'),
    step('lowestScore'),
    step('surplus', limit, limit),
  ),
  plain: (raw, key) => ({
    add: (name, at) => raw.zadd(key, at, name).then(nothing),
    remove: (name) => raw.zrem(key, name).then(nothing),
    score: (name) => raw.zscore(key, name).then(numberOf),
    async scores(asked) {
      const found = await Promise.all(asked.map(async (name) => [name, await this.score(name)]));
      return Object.fromEntries(found.filter(([, at]) => at !== undefined));
    },
    count: (max = '+inf') => raw.zcount(key, '-inf', max),
    range: (min, max, count) => raw.zrangebyscore(key, min, max, 'LIMIT', 0, count),
    upTo: (max, count) => raw.zrangebyscore(key, '-inf', max, 'LIMIT', 0, count),
    latest: (max, count) => raw.zrevrangebyscore(key, max, '-inf', 'LIMIT', 0, count),
    first: async () => (await raw.zrange(key, 0, 0))[0],
    lowestScore: () => raw.zrange(key, 0, 0, 'WITHSCORES').then(scoreIn),
    surplus: async (keep, count) => (await raw.zrange(key, 0, -keep - 1)).slice(0, count),
    content: () => raw.zrange(key, 0, -1, 'WITHSCORES'),
  }),
};

// Mostly from the front, where a queue's jobs leave, but also from beyond what is read ahead.
const value = fc.oneof(often(nameAmong(8)), nameAmong(150));

const list = {
  stored: fc
    .oneof(often(fc.nat(8)), fc.integer({ min: 125, max: 145 }))
    .map((length) => names(length).map((name) => ['push', name])),
  steps: stepsOf(
    often(step('push', value, fc.boolean())),
    often(step('remove', value), 4),
    often(step('peek', fc.oneof(often(limit), fc.nat(160))), 2),
    step('has', value),
    step('length'),
  ),
  /** Values must be distinct, and the length is only known while all that was removed was there. */
  allowed(stored, steps) {
    const present = new Set(stored.map(([, name]) => name));
    let knowsLength = true;
    return steps.filter(([action, name]) => {
      if (action === 'push') return !present.has(name) && present.add(name);
      if (action === 'remove' && !present.delete(name)) knowsLength = false;
      return action !== 'length' || knowsLength;
    });
  },
  plain: (raw, key) => ({
    push: (name, atFront) => raw[atFront ? 'rpush' : 'lpush'](key, name).then(nothing),
    remove: (name) => raw.lrem(key, 0, name).then(nothing),
    peek: async (count) => (await raw.lrange(key, 0, -1)).reverse().slice(0, count),
    has: async (name) => (await raw.lpos(key, name)) !== null,
    length: () => raw.llen(key),
    content: () => raw.lrange(key, 0, -1),
  }),
};

const set = {
  stored: fc.array(step('add', member)),
  steps: stepsOf(step('add', member), step('remove', member), step('has', member), step('members')),
  plain: (raw, key) => ({
    add: (name) => raw.sadd(key, name).then(nothing),
    remove: (name) => raw.srem(key, name).then(nothing),
    has: async (name) => (await raw.sismember(key, name)) === 1,
    members: async () => (await raw.smembers(key)).sort(),
    content: async () => (await raw.smembers(key)).sort(),
  }),
};

const field = nameAmong(6);

const hash = {
  stored: fc.array(step('set', field, score.map(String))),
  steps: stepsOf(
    often(step('set', field, score.map(String))),
    often(step('set', field), 2),
    often(step('increment', field, score), 2),
    often(step('get', field), 2),
    often(step('has', field), 2),
    step('all'),
    step('values'),
    step('clear'),
  ),
  plain: (raw, key) => ({
    set: (name, text) => (text ? raw.hset(key, name, text) : raw.hdel(key, name)).then(nothing),
    increment: (name, by) => raw.hincrby(key, name, by),
    get: async (name) => (await raw.hget(key, name)) ?? undefined,
    has: async (name) => (await raw.hexists(key, name)) === 1,
    all: () => raw.hgetall(key),
    values: async () => (await raw.hvals(key)).sort(),
    clear: () => raw.del(key).then(nothing),
    content: () => raw.hgetall(key),
  }),
};

const MODULES = { sortedSet, list, set, hash };

const UNORDERED = ['members', 'values'];

/** Lua has one empty table for lists and maps. */
const comparable = (answer) => (JSON.stringify(answer) === '{}' ? [] : answer);

async function expectSame(world, module, stored, steps) {
  const { raw, keys } = world;
  const [key, plainKey] = [`${keys.base}layered`, `${keys.base}plain`];
  const [layered, plain] = [key, plainKey].map((one) => MODULES[module].plain(raw, one));
  // One connection keeps the commands in order.
  const send = (to, some) => Promise.all(some.map(([action, ...given]) => to[action](...given)));
  await raw.del(key, plainKey);
  await Promise.all([send(layered, stored), send(plain, stored)]);

  const answers = (await throughLayer(world, { module, key, steps })).map(({ value }, index) =>
    UNORDERED.includes(steps[index][0]) ? comparable(value).sort() : comparable(value),
  );
  expect(answers).toEqual((await send(plain, steps)).map(comparable));
  expect(await layered.content()).toEqual(await plain.content());
}

test.each(Object.keys(MODULES))('%s reads and ends as plain commands do', async (module) => {
  const world = await createWorld();
  const { stored, steps, allowed = (_, all) => all } = MODULES[module];
  const same = fc.asyncProperty(stored, steps, async (before, given) => {
    const kept = allowed(before, given);
    fc.pre(kept.length > 0);
    await expectSame(world, module, before, kept);
  });
  await fc.assert(same, { seed: 20_270_104, numRuns: 200 });
});

test.each([
  ['sortedSet', (name, index) => ['add', name, index % 7], [['count'], ['upTo', 3, 5]]],
  ['list', (name, index) => ['push', name, index % 2 === 0], [['length']]],
  ['set', (name) => ['add', name], []],
  ['hash', (name, index) => ['set', name, String(index)], []],
])('%s takes more changes than one command can carry', async (module, write, reads) => {
  await expectSame(await createWorld(), module, [], [...names(8200).map(write), ...reads]);
});
