// The ways in which a ledger gets damaged. Each resolves to what it did, for the log.
import { OPERATIONS } from './operations.js';

/** BullMQ's keys have a test of their own, and the rest of these keep no record. */
const SPARED = /^(damage|set-aside:.*|producer|queue:.*:(meta|id|events|marker))$/;

const GARBAGE = ['garbage', '', '{}', '[1,2]', '42', '\x00\xff\xc1', '{"id":7,"cursor":"soon"'];

async function keysOf({ world }) {
  const names = await world.storedKeys();
  return names.filter((name) => !SPARED.test(name)).map((name) => world.keys.base + name);
}

async function pickKey(simulation, random, types) {
  const { raw, keys } = simulation.world;
  const all = await keysOf(simulation);
  const typed = await Promise.all(all.map(async (key) => ({ key, type: await raw.type(key) })));
  const fitting = typed.filter(({ type }) => !types || types.includes(type));
  // Most keys are small indexes and jobs, but the few hashes hold all the records.
  const main = fitting.filter(({ key }) => !key.slice(keys.base.length).includes(':'));
  return random.pick(main.length > 0 && random.chance(0.6) ? main : fitting);
}

const MEMBERS = {
  hash: (raw, key) => raw.hkeys(key),
  zset: (raw, key) => raw.zrange(key, 0, -1),
  set: (raw, key) => raw.smembers(key),
};
const REMOVALS = { hash: 'hdel', zset: 'zrem', set: 'srem' };

async function pickEntry(simulation, random, types) {
  const { key, type } = await pickKey(simulation, random, types);
  return { key, type, id: random.pick((await MEMBERS[type](simulation.world.raw, key)).sort()) };
}

async function dumpAll(simulation) {
  const { raw } = simulation.world;
  const keys = await keysOf(simulation);
  return new Map(await Promise.all(keys.map(async (key) => [key, await raw.dumpBuffer(key)])));
}

export const DAMAGE = {
  async 'a deleted key'(simulation, random) {
    const { key } = await pickKey(simulation, random);
    await simulation.world.raw.del(key);
    return key;
  },

  async 'a deleted entry'(simulation, random) {
    const { key, type, id } = await pickEntry(simulation, random, Object.keys(MEMBERS));
    await simulation.world.raw[REMOVALS[type]](key, id);
    return `${key} ${id}`;
  },

  async 'a spoilt record'(simulation, random) {
    const { raw } = simulation.world;
    const { key, id } = await pickEntry(simulation, random, ['hash']);
    const stored = await raw.hgetBuffer(key, id);
    const cut = stored.subarray(0, random.between(0, Math.min(stored.length - 1, 20)));
    const value = random.chance(0.3) ? cut : Buffer.from(random.pick(GARBAGE), 'latin1');
    await raw.hset(key, id, value);
    return `${key} ${id} ${JSON.stringify(value.toString('latin1'))}`;
  },

  async 'a key of another type'(simulation, random) {
    const { raw } = simulation.world;
    const { key, type } = await pickKey(simulation, random);
    await raw.del(key);
    await (type === 'string' ? raw.sadd(key, 'x') : raw.set(key, 'x'));
    return key;
  },

  /** Some keys keep the writes of a few operations, and the others lose them. */
  async 'half-applied scripts'(simulation, random) {
    const { raw } = simulation.world;
    const before = await dumpAll(simulation);
    for (let step = 0; step < 3; step++) await random.pick(OPERATIONS)(simulation, random);
    const keys = [...new Set([...before.keys(), ...(await keysOf(simulation))])].sort();
    const undone = keys.filter(() => random.chance(0.5));
    for (const key of undone)
      await (before.has(key) ? raw.restore(key, 0, before.get(key), 'REPLACE') : raw.del(key));
    return undone.map((key) => key.slice(simulation.world.keys.base.length)).join(' ');
  },
};
