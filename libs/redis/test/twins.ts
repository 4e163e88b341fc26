// Two queues that are given the same steps: one by our Lua, and its twin by the installed BullMQ.
import { randomUUID } from 'node:crypto';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { onTestFinished, vi } from 'vitest';
import { FORMAT_VERSION, keysOf } from '#redis';
import { bundle } from '../src/scripts/bundle.js';
import { argumentsOf, encodeInput } from '../src/scripts/run.js';

export const JOBS_KEPT = 1000;

// With this token, BullMQ neither takes a lock nor asks for one.
const NO_LOCK = '0';

const OUR_STEPS = `
local Finished = require('bullmq.finished')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Call = require('storage.call')
local Script = require('storage.script')

-- BullMQ's limiter goes by Redis's clock, so that is the one to compare.
require('storage.call').hasOwnClock = false

return Script.run(function(input)
  local queue, fetched, starts, steps = Queue.get('q'), {}, {}, {}

  function steps.add(step)
    starts[step.id] = 0
    local data = cjson.encode({ of = step.id })
    Jobs.add(queue, step.id, 'work', data, step.priority or 0, Call.now, step.delay or 0)
  end

  function steps.fetch(step)
    local last = #fetched + step.count
    Jobs.promoteDue(queue)
    repeat
      local wanted = math.min(last - #fetched, (Queue.room(queue)))
      local ids = wanted > 0 and Jobs.peek(queue, wanted) or {}
      for _, id in ipairs(ids) do
        -- The ledger gives the number of starts when it knows it.
        local known = starts[id]
        starts[id] = (known or redis.call('HGET', queue.prefix .. id, 'ats') or 0) + 1
        Jobs.activate(queue, id, known and starts[id])
        fetched[#fetched + 1] = id
      end
    until not ids[1]
  end

  function steps.promote(step) Jobs.makeReady(queue, step.id, step.atFront) end
  function steps.handBack(step) Jobs.makeReady(queue, step.id) end
  function steps.delay(step) Jobs.delay(queue, step.id, Call.now + step.delay) end
  function steps.complete(step) Finished.record(queue, step.id, 'completed', '{"ok":true}') end
  function steps.fail(step) Finished.record(queue, step.id, 'failed', 'no luck') end
  function steps.remove(step) Finished.remove(queue, step.id) end

  for _, step in ipairs(input.steps) do
    steps[step.kind](step)
  end
  return table.concat(fetched, ' ')
end)`;

const BULLMQ_STEPS = {
  add: (queue, { id, priority, delay }) =>
    queue.add('work', { of: id }, { jobId: id, priority, delay }),

  async fetch(queue, { count }, fetched) {
    for (let taken = 0; taken < count; taken++) {
      const [, id] = await queue.getBackend().moveToActive(NO_LOCK);
      if (!id) return;
      fetched.push(id);
    }
  },

  async promote(queue, { id, atFront }, _, raw) {
    const job = await queue.getJob(id);
    await job.promote();
    if (!atFront) return;
    await job.changePriority({ priority: job.priority, lifo: true });
    // BullMQ takes two steps for this, and the first has used a number that one step does not need.
    if (job.priority && (await raw.decr(queue.keys.pc)) === 0) await raw.del(queue.keys.pc);
  },

  handBack: (queue, { id }) => queue.getBackend().moveJobFromActiveToWait(id, NO_LOCK),

  async delay(queue, { id, delay }, _, raw) {
    const job = await queue.getJob(id);
    if (await job.isActive()) return job.moveToDelayed(Date.now() + delay, NO_LOCK);
    // BullMQ cannot delay a job that is waiting, so such a job is first put among the delayed.
    const { wait, prioritized, delayed } = queue.keys;
    await raw.multi().lrem(wait, 0, id).zrem(prioritized, id).zadd(delayed, 'NX', 0, id).exec();
    return job.changeDelay(delay);
  },

  complete: async (queue, { id }) =>
    queue
      .getBackend()
      .moveToCompleted(await queue.getJob(id), { ok: true }, JOBS_KEPT, NO_LOCK, false),

  fail: async (queue, { id }) =>
    queue.getBackend().moveToFailed(await queue.getJob(id), 'no luck', JOBS_KEPT, NO_LOCK, false),

  remove: (queue, { id }) => queue.remove(id),
};

// One call, as some tests have thousands of keys.
const READ_KEYS = `
local READS = {
  string = { 'GET' }, hash = { 'HGETALL' }, set = { 'SMEMBERS' }, list = { 'LRANGE', 0, -1 },
  zset = { 'ZRANGE', 0, -1, 'WITHSCORES' }, stream = { 'XRANGE', ARGV[2], '+' },
}
local found = {}
for index, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
  local kind = redis.call('TYPE', key).ok
  local value = redis.call(READS[kind][1], key, unpack(READS[kind], 2))
  found[index] = { key:sub(#ARGV[1] + 1), kind, value, redis.call('PTTL', key) }
end
return found`;

const pairs = (flat) => flat.flatMap((one, index) => (index % 2 ? [] : [[one, flat[index + 1]]]));

const DECODERS = {
  hash: (flat) => Object.fromEntries(pairs(flat)),
  zset: (flat) => pairs(flat).map(([member, score]) => [member, Number(score)]),
  stream: (entries) => entries.map(([, fields]) => fields.join(' ')),
  set: (members) => members.sort(),
};

/** `redis` must not be the shared one, as reading a queue's keys walks all that the server has. */
export function createTwins(redis) {
  const raw = new Redis(redis);
  const [ourKeys, theirKeys] = [keysOf(randomUUID()), keysOf(randomUUID())];
  const [ours, theirs] = [ourKeys, theirKeys].map(
    ({ queues }) => new Queue('q', { connection: raw, prefix: queues, skipMetasUpdate: true }),
  );
  onTestFinished(async () => {
    await Promise.all([ours.close(), theirs.close()]);
    raw.disconnect();
  });
  const { source, locate } = bundle('steps', OUR_STEPS);

  // BullMQ's scripts are told the time by the process, so both sides can have the same.
  let now = Date.parse('2027-01-04T08:00Z');
  vi.spyOn(Date, 'now').mockImplementation(() => now);

  const onBoth = (change) => Promise.all([change(ours), change(theirs)]);

  async function lastEventId(queue) {
    return (await raw.xrevrange(queue.keys.events, '+', '-', 'COUNT', 1))[0]?.[0] ?? '0-0';
  }

  async function read(queue, since, fetched) {
    const [keys, minutesToLive] = [{}, {}];
    const found = await raw.eval(READ_KEYS, 0, queue.toKey(''), `(${since}`);
    for (const [name, type, value, ms] of found) {
      keys[name] = DECODERS[type]?.(value) ?? value;
      if (ms >= 0) minutesToLive[name] = Math.ceil(ms / 60_000);
    }
    const { events = [], marker = [], ...rest } = keys;
    return { keys: rest, minutesToLive, events, markers: Object.fromEntries(marker), fetched };
  }

  return {
    raw,
    ours,
    theirs,
    onBoth,
    pass: (ms) => (now += ms),

    /**
     * BullMQ takes the steps one at a time, and our Lua takes them all in one call. Resolves to each
     * side's keys, with the events and markers that the steps added.
     */
    async take(given) {
      await onBoth((queue) => raw.del(queue.keys.marker));
      const [ourLast, theirLast] = await onBoth(lastEventId);
      const [steps, fetched] = [[], []];
      for await (const step of given) {
        steps.push(step);
        await BULLMQ_STEPS[step.kind](theirs, step, fetched, raw);
      }
      const call = { keys: ourKeys, input: encodeInput({ steps }), now, version: FORMAT_VERSION };
      const [, result] = await raw.eval(source, 2, ...argumentsOf(call)).catch(({ message }) => {
        throw new Error(locate(message));
      });
      return {
        steps,
        ours: await read(ours, ourLast, JSON.parse(result)[0].split(' ').filter(Boolean)),
        theirs: await read(theirs, theirLast, fetched),
      };
    },
  };
}
