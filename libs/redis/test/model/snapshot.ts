import { luaCommand } from '../support/lua.js';

const read = luaCommand(
  'snapshot',
  `
local Group = require('model.group')
local GroupLimits = require('model.group-limits')
local Run = require('model.run')
local Task = require('model.task')
local Call = require('storage.call')
local Format = require('storage.format')
local Script = require('storage.script')
local Writes = require('storage.writes')

local WITH_VALUES = { debounces = true, family = true, steps = true, messages = true, children = true }

local function contentOf(key, name)
  local kind = redis.call('TYPE', key).ok
  if kind == 'zset' then
    return { scores = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') }
  elseif kind == 'set' then
    return { members = redis.call('SMEMBERS', key) }
  elseif kind == 'list' then
    return { members = redis.call('LRANGE', key, 0, -1) }
  elseif kind == 'hash' and WITH_VALUES[name:match('^[^:]*')] then
    return { fields = redis.call('HGETALL', key) }
  end
  return { members = kind == 'hash' and not name:find('^queue:') and redis.call('HKEYS', key) or nil }
end

local function recordsOf(store)
  local records = {}
  for _, id in ipairs(Writes.read('HKEYS', store.key)) do
    records[id] = store.get(id)
  end
  return records
end

return Script.run(function()
  -- Looking must not set anything aside.
  Writes.discard()
  local keys = {}
  for _, key in ipairs(redis.call('KEYS', Call.prefix .. '*')) do
    local name = key:sub(#Call.prefix + 1)
    keys[name] = contentOf(key, name)
  end
  local runs, tasks = recordsOf(Run), recordsOf(Task)
  for _, run in pairs(runs) do
    local task = Task.impliedBy(run)
    if task then
      task.recorded = tasks[task.id] and true
      tasks[task.id] = task
    end
  end
  local groups = {}
  for id, group in pairs(recordsOf(Group)) do
    groups[id] = { record = group, limits = GroupLimits.of(group) }
  end
  return { now = Call.now, format = Format.version, keys = keys, runs = runs, tasks = tasks, groups = groups }
end)`,
);

function toMap({ members = [], scores, fields }) {
  const flat = scores ?? fields;
  if (!flat) return new Map(members.map((member) => [member, true]));
  const map = new Map();
  for (let index = 0; index < flat.length; index += 2)
    map.set(flat[index], scores ? Number(flat[index + 1]) : flat[index + 1]);
  return map;
}

/** The records of all runs and tasks, and every key as a map from its members to their scores. */
export async function takeSnapshot(world) {
  const { now, format, keys, runs, tasks, groups } = await read(world);
  const contents = new Map(Object.entries(keys).map(([name, content]) => [name, toMap(content)]));
  return {
    now,
    format,
    runs: new Map(Object.entries(runs)),
    tasks: new Map(Object.entries(tasks)),
    /** With the limits that are in force. */
    groups: new Map(
      Object.entries(groups).map(([id, { record, limits }]) => [
        id,
        { ...record, inForce: limits },
      ]),
    ),
    keyNames: [...contents.keys()],
    key: (name) => contents.get(name) ?? new Map(),
    /** With any repeats, which a map would hide. */
    members: (name) => keys[name]?.members ?? [...(contents.get(name)?.keys() ?? [])],
  };
}

export const isOpen = (run) => run.finishedAt === undefined;

export const dueAt = (run) => run.dueAt ?? run.scheduledAt;

export const tasksOf = ({ tasks }, run) => [...tasks.values()].filter((one) => one.run === run.id);
