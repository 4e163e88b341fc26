import { expect, test } from 'vitest';
import { layerFaults } from '../../../scripts/lua-layers.js';

const SOUND = {
  'storage/writes.lua': "redis.call(unpack(command))\nredis.call('DEL', key)",
  'storage/hash.lua': "local Writes = require('storage.writes')\nWrites.read('HGET', key, field)",
  'bullmq/queue.lua': "local Hash = require('storage.hash')\nCall.key('queue', name)",
  'model/run.lua': "require('constants')\nrequire('bullmq.queue')\nredis.call('EXISTS', key)",
  'model/task.lua': "require('model.run')",
  'gates/lock.lua': "require('model.task')\nrequire('model.run')",
  'lifecycle/runs.lua': "require('gates.lock')",
  'commands/cancel.lua': "require('lifecycle.runs')\nrequire('storage.hash')",
};

const faultsWith = (files) => layerFaults(new Map(Object.entries({ ...SOUND, ...files })));

test('files that keep to their layers pass', () => {
  expect(faultsWith({})).toEqual([]);
});

test.each([
  ['storage/new.lua', "require('bullmq.queue')", 'may not require bullmq/queue.lua'],
  ['bullmq/new.lua', "require('model.run')", 'may not require model/run.lua'],
  ['model/new.lua', "require('gates.lock')", 'may not require gates/lock.lua'],
  ['gates/new.lua', "require('lifecycle.runs')", 'may not require lifecycle/runs.lua'],
  ['commands/new.lua', "require('commands.cancel')", 'may not require commands/cancel.lua'],
  ['model/new.lua', "require('model.absent')", 'model/absent.lua, which does not exist'],
  ['helpers/new.lua', 'return {}', 'is in no layer'],
  ['model/new.lua', "redis.call('HSET', key, field, value)", 'sends "HSET"'],
  ['model/new.lua', "redis.pcall('DEL', key)", 'sends "DEL"'],
  ['model/new.lua', 'redis.call(command, key)', 'not known to be a read'],
  ['model/new.lua', 'local call = redis.call', 'not known to be a read'],
  ['storage/new.lua', "Writes.read('LPOP', key)", 'sends "LPOP"'],
  ['model/new.lua', "Call.key('queue', name, 'wait')", "knows BullMQ's keys"],
  ['lifecycle/new.lua', 'List.length(queue.wait)', "knows BullMQ's keys"],
])('%s is refused for %s', (path, source, fault) => {
  const faults = faultsWith({ [path]: source });
  expect(faults).toEqual([expect.stringContaining(fault)]);
  expect(faults[0]).toContain(path);
});

test('a cycle within a layer is refused, with its path', () => {
  expect(faultsWith({ 'model/run.lua': "require('model.task')" })).toContain(
    'a cycle: model/run.lua -> model/task.lua -> model/run.lua',
  );
});
