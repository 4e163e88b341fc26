// Makes the same random calls on two ledgers, one of which never takes the fast path, and compares
// every reply and every key. FAST_PATH_SEEDS=100 tries more seeds.
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '#core';
import { planClaim } from '#engine';
import { claim, produce, Store } from '#redis';
import { createWorld } from '../../../test/support/world.js';
import { encodeInput } from '../src/scripts/run.js';
import { createRandom } from './model/random.js';
import { luaCommand } from './support/lua.js';
import { privateRedis } from './support/private-redis.js';

const SEEDS = Array.from({ length: process.env.FAST_PATH_SEEDS ?? 6 }, (_, index) => index + 1);
const START = Date.parse('2027-01-04');
const CALLS_A_SEED = 200;

const redis = privateRedis();

/** So that history is soon full. */
const keepFew = (source) =>
  source
    .replace('succeeded=1000', 'succeeded=9')
    .replace('succeeded=100', 'succeeded=2')
    .replace('JOBS_KEPT = 1000', 'JOBS_KEPT = 12');

const bothPaths = (name, general = name) =>
  luaCommand(
    `both-${name}`,
    `local fast = require('fast-path.${name}')
local general = require('lifecycle.${general}')
local Script = require('storage.script')
return Script.run(function(given)
  local reply = given.mayBeFast and fast(given.input)
  return { wasFast = reply and true or false, reply = reply or general(given.input), outcomes = Script.outcomes }
end)`,
    keepFew,
  );

const COMMANDS = {
  enqueue: bothPaths('enqueue'),
  deliver: bothPaths('deliver', 'deliveries'),
  turn: bothPaths('finish-and-fetch'),
};

// MessagePack is decoded, as the order of a map's fields is of no account.
const READ_ALL = `
local function listOf(...)
  local list = { ... }
  for index = 1, select('#', ...) do
    list[index] = list[index] == nil and cjson.null or list[index]
  end
  return list
end
local all = {}
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
  local name, kind, value = key:sub(#ARGV[1] + 1), redis.call('TYPE', key).ok, {}
  if kind == 'hash' then
    local flat = redis.call('HGETALL', key)
    local isPacked = name:find('^receipts') or ({ runs = 1, groups = 1, tickets = 1, stats = 1, trails = 1, tombstones = 1 })[name]
    for index = 1, #flat, 2 do
      value[flat[index]] = isPacked and listOf(cmsgpack.unpack(flat[index + 1])) or flat[index + 1]
    end
  elseif kind == 'stream' then
    for index, entry in ipairs(redis.call('XREVRANGE', key, '+', '-', 'COUNT', 60)) do
      value[index] = table.concat(entry[2], ' ')
    end
  elseif kind == 'set' then
    value = redis.call('SORT', key, 'ALPHA')
  elseif kind == 'string' then
    value = name:find('^receipt:') and cmsgpack.unpack(redis.call('GET', key)) or redis.call('GET', key)
  else
    value = kind == 'list' and redis.call('LRANGE', key, 0, -1) or redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
    value = table.concat(value, ' ')
  end
  all[name] = { value, redis.call('PTTL', key) > 0 }
end
all.format, all.producer = nil, nil
return cjson.encode(all)`;

const worker = {
  id: 'w',
  leaseMs: 10 * HOUR,
  queues: [],
  can: { 'job:a': {}, 'job:b': { backoffLimit: 3 } },
};

const UNUSUAL_REQUESTS = [
  { delayMs: 5 },
  { priority: 1 },
  { policy: { activeDeadlineSeconds: 9000 } },
  { policy: { successfulJobsHistoryLimit: 2 } },
  { labels: { team: 'x' } },
  { key: 'k', keyTtlMs: MINUTE },
  { work: JSON.stringify({ job: 'a', payload: 'large '.repeat(100) }) },
];

const UNUSUAL_REPORTS = [
  { cause: 'Shutdown' },
  { cause: 'Error', action: 'FailJob' },
  { progress: '1' },
  { output: { lines: [{ number: 1, json: '[]' }], keepFrom: 1 } },
];

const LIMITS = [null, { concurrency: 2 }, { ordered: true }, { weight: 3 }, { ordered: false }];

// The jobs of the second and third have ids that are not their runs'.
const SCHEDULES = ['nightly', 'tenant:1', 'tenant%3A1', 'é "quoted"', 'e', 'f', 'g', 'h'];

const UNUSUAL_SCHEDULES = [
  { concurrencyPolicy: 'Allow' },
  { concurrencyPolicy: 'Replace' },
  { backoffLimit: 1 },
  { startingDeadlineSeconds: 600 },
  { successfulJobsHistoryLimit: 5 },
  { labels: { team: 'x' } },
  { after: ['nightly'] },
];

class Twins {
  now = START;
  made = 0;
  leases = [];
  calls = { fast: 0, general: 0 };
  /** How many ticks the fast path has finished. */
  fastTicks = 0;

  constructor(worlds, random, groups) {
    Object.assign(this, { worlds, random, groups });
  }

  both(act) {
    return Promise.all(this.worlds.map(act));
  }

  async call(name, input) {
    const [ours, general] = await this.both((world, index) =>
      COMMANDS[name](world, { input, mayBeFast: index === 0 }),
    );
    const [left, expected] = await this.both(({ raw, keys }) => raw.eval(READ_ALL, 0, keys.base));
    const what = `${name} ${JSON.stringify(input)}`;
    // A delivery has no caller to answer.
    const reply = name === 'deliver' ? undefined : ours.reply;
    expect({ ...ours, reply, wasFast: false }, what).toEqual(general);
    expect(JSON.parse(left), what).toEqual(JSON.parse(expected));
    this.calls[ours.wasFast ? 'fast' : 'general']++;
    if (ours.wasFast)
      this.fastTicks += Object.values(ours.outcomes).filter(
        ([id]) => !id.startsWith('run_'),
      ).length;
    return ours.reply;
  }

  newId() {
    return `run_00${String(++this.made).padStart(5, '0')}`;
  }

  enqueue() {
    const { between, pick, maybe } = this.random;
    const parent = maybe(0.3, 'run_00aa', 'nightly-1799020800');
    const runs = Array.from({ length: between(1, 4) }, (_, place) => {
      const job = pick(['a', 'a', 'b']);
      return {
        id: this.newId(),
        job,
        queue: job === 'b' && this.made % 50 === 0 ? 'other' : 'default',
        work: JSON.stringify({ job, payload: pick([null, undefined, { n: 1 }, '"payload":']) }),
        group: maybe(0.01, undefined, 'odd') ?? pick(this.groups),
        policy: maybe(0.2, { backoff: { seconds: 1 } }),
        trace: maybe(0.1, 'traceparent'),
        ...(parent && { parent, slot: `${place} 0:all` }),
        ...maybe(0.02, ...UNUSUAL_REQUESTS),
      };
    });
    // Children come by the relay, and their outcomes go back into its outbox.
    return parent
      ? this.call('deliver', [`1 ${encodeInput({ runs })}`])
      : this.call('enqueue', { runs });
  }

  /** Resolves to whether there may be more to do. */
  async turn() {
    const { between, chance, maybe } = this.random;
    const ending = this.leases.filter(() => chance(0.6));
    this.leases = this.leases.filter((lease) => !ending.includes(lease) || chance(0.005));
    const reports = ending.map((lease) => ({
      ...lease,
      result: maybe(0.3, '{"ok":1}'),
      ...maybe(0.02, ...UNUSUAL_REPORTS),
    }));
    const [token, slots] = [this.newId(), between(0, 6)];
    const { grants } = await this.call('turn', { worker, queue: 'default', token, reports, slots });
    for (const [task] of Object.values(grants)) this.leases.push({ task, token });
    return reports.length + Object.keys(grants).length + this.leases.length > 0 || slots === 0;
  }

  async interfere() {
    const { pick, between } = this.random;
    const [limits, group] = [pick(LIMITS), pick(['g', 'h'])];
    const recent = `run_00${String(this.made - between(0, 8)).padStart(5, '0')}`;
    await this.both(
      pick([
        ({ ledger }) => ledger.queues.limits('default', { perGroup: limits }),
        ({ ledger }) => ledger.groups.limits('default', group, limits),
        ({ ledger }) => ledger.runs.cancel(recent).catch(({ code }) => code),
        ({ ledger }) => ledger.runs.result(recent, { timeout: 1 }).catch(({ code }) => code),
        ({ raw, keys }) => raw.zrem(`${keys.base}queue:default:delayed`, recent),
        ({ raw, keys }) => raw.lrem(`${keys.base}queue:default:active`, 0, recent),
      ]),
    );
  }

  async define(name, more) {
    const { pick } = this.random;
    const schedule = { cron: '@hourly', job: pick(['a', 'a', 'b']), group: pick(this.groups) };
    await this.both(({ ledger }) => ledger.schedules.upsert(name, { ...schedule, ...more }));
  }

  async disturbSchedule() {
    const { pick } = this.random;
    const name = pick(SCHEDULES.slice(1));
    await pick([
      () => this.define(name, pick(UNUSUAL_SCHEDULES)),
      () => this.define(name),
      () => this.define(name),
      () => this.both(({ ledger }) => ledger.schedules.remove(name).catch(({ code }) => code)),
      () => this.both(({ raw, keys }) => raw.hdel(`${keys.base}trails`, name)),
    ])();
  }

  produce() {
    return this.both(async (world) => {
      const { home } = world.store;
      const request = { producer: 'p', leaseMs: HOUR, limit: 100, token: world.producerToken };
      const { work } = await claim(home, request);
      world.producerToken = work.token;
      await produce(home, work.token, planClaim(work, world.logger));
    });
  }

  advance(ms = this.random.pick([1, 1, 1, 7, 900, 40_000])) {
    this.now += ms;
    for (const world of this.worlds) world.freeze(new Date(this.now).toISOString());
  }
}

async function createTwins(seed, groups) {
  const create = () => createWorld({ redis: redis(), startAt: new Date(START).toISOString() });
  return new Twins([await create(), await create()], createRandom(seed), groups);
}

test.each(SEEDS)('the fast path leaves what the general path does: seed %i', async (seed) => {
  const groups = [[undefined], ['g', 'h'], ['g', 'g', 'h', 'i', 'j', 'k', '*:l']][seed % 3];
  const twins = await createTwins(seed, groups);
  while (twins.calls.fast + twins.calls.general < CALLS_A_SEED) {
    twins.advance();
    if (twins.random.chance(0.08)) await twins.interfere();
    await (twins.random.chance(0.45) ? twins.enqueue() : twins.turn());
  }
  await twins.worlds[0].raw.flushdb();
  // A plan that fails for any reason is passed over, so a mistake in one would show only here.
  expect(twins.calls.fast).toBeGreaterThan(CALLS_A_SEED / 2);
  expect(twins.calls.general).toBeGreaterThan(0);
});

test.each(SEEDS)('and so it does for ticks: seed %i', async (seed) => {
  const twins = await createTwins(seed, seed % 3 ? [undefined] : ['g', 'h']);
  const { chance } = twins.random;
  await twins.both(
    async (world) => (world.store = await world.open((options) => Store.open(options))),
  );
  twins.advance(1);
  for (const name of SCHEDULES) await twins.define(name);
  while (twins.calls.fast + twins.calls.general < CALLS_A_SEED) {
    // Ticks are mostly staged ahead, and sometimes entered late.
    twins.advance(HOUR - (twins.now % HOUR) - 1000);
    if (chance(0.8)) await twins.produce();
    twins.advance(1000);
    await twins.produce();
    // As while a removal with many runs is under way.
    const change = chance(0.1) ? ['ZADD', 0, 'h'] : ['ZREM', 'h'];
    await twins.both(({ raw, keys }) =>
      raw.call(change[0], `${keys.base}removals`, change.slice(1)),
    );
    do {
      twins.advance();
      if (chance(0.04)) await twins.disturbSchedule();
      if (chance(0.1)) await twins.enqueue();
    } while ((await twins.turn()) && chance(0.98));
  }
  await twins.worlds[0].raw.flushdb();
  expect(twins.fastTicks).toBeGreaterThan(2 * SCHEDULES.length);
});
