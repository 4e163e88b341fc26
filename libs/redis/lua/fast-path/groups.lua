-- A queue's groups on the fast path. A plain group has no rate limit, pause or hold, and all its
-- waiting runs are new, due and without a priority. So its counts alone say whether it has a turn.

local FastPath = require('fast-path.fast-path')
local Queues = require('model.queues')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, key, NONE, read = Values.digits, Call.key, Values.NONE, Writes.read
local pack, unpack = cmsgpack.pack, cmsgpack.unpack

local RECORDS, BACKLOGS = key('groups'), key('backlog', 'new-0', '')
local PLAIN_FIELDS = { limits = true, taken = true }

---@class PlainGroup
---@field name string
---@field opened integer
---@field waiting integer
---@field running table<string, true>
---@field free number How many more of its attempts may start.
---@field others? { limits?: GroupLimits, taken?: integer }
---@field size? integer As it is stored.
---@field turn 'stored'|'left'|integer|nil A number is its new score in the rotation.

---@class PlainGroups
---@field queue Queue
---@field backlogs string What the key of a backlog has before the group's name.
---@field rotation string
---@field size integer How many groups are in the rotation.
---@field byName table<string, PlainGroup>
---@field all PlainGroup[]
---@field ids string[] Of `all`.
---@field joined PlainGroup[] In the order in which they went to the back.
---@field last? number The highest score in the rotation.

local Groups = {}

---@param queue Queue
---@return PlainGroups
function Groups.of(queue)
  local rotation = key('rotation', queue.name, '0')
  -- stylua: ignore
  return {
    queue = queue, backlogs = BACKLOGS .. queue.name .. ':', rotation = rotation, size = read('ZCARD', rotation),
    byName = {}, all = {}, ids = {}, joined = {},
  }
end

---@param shared GroupLimits
---@param own GroupLimits
---@return number
local function slotsOf(shared, own)
  assert(not (own.max or shared.max))
  return (own.ordered or shared.ordered) == 1 and 1 or own.concurrency or shared.concurrency or math.huge
end

---@param name string
---@param stored string
---@param shared GroupLimits
---@return PlainGroup
local function decode(name, stored, shared)
  local opened, waiting, running, turn, size, others = unpack(stored)
  if others then
    FastPath.assertOnly(others, PLAIN_FIELDS)
  end
  local free = slotsOf(shared, others and others.limits or NONE)
  for _ in pairs(running) do
    free = free - 1
  end
  assert(turn == (waiting > 0 and free > 0 and 0 or nil))
  -- More than eight fields would double its size.
  -- stylua: ignore
  return {
    name = name, opened = opened + 0, waiting = waiting, running = running, free = free,
    size = size, turn = turn and 'stored', others = others,
  }
end

-- Reads the named groups with one command. One that has no record is made.
---@param groups PlainGroups
---@param names string[]
function Groups.load(groups, names)
  local byName, all, prefix, shared = groups.byName, groups.all, groups.queue.name .. ':', groups.queue.perGroup or NONE
  local ids = {}
  for index = 1, #names do
    ids[index] = prefix .. names[index]
  end
  local stored = Writes.readMany('HMGET', RECORDS, ids)
  for index = 1, #names do
    local name = names[index]
    if not byName[name] then
      local group = stored[index] and decode(name, stored[index], shared)
        or { name = name, opened = 0, waiting = 0, running = {}, free = slotsOf(shared, NONE), turn = nil }
      local place = #all + 1
      byName[name], all[place], groups.ids[place] = group, group, ids[index]
    end
  end
end

---@param group PlainGroup
---@return boolean
function Groups.hasTurn(group)
  return group.turn ~= nil and group.turn ~= 'left'
end

-- Puts a group at the back of the rotation, if it is not in it and could start a run.
---@param groups PlainGroups
---@param group PlainGroup
function Groups.place(groups, group)
  if group.waiting > 0 and group.free > 0 and not Groups.hasTurn(group) then
    groups.last = (groups.last or tonumber(read('ZREVRANGE', groups.rotation, '0', '0', 'WITHSCORES')[2]) or 0) + 1
    group.turn, groups.size, groups.joined[#groups.joined + 1] = groups.last, groups.size + 1, group
  end
end

-- Counts one start by the group that is first in the rotation.
---@param groups PlainGroups
---@param group PlainGroup
---@return boolean # Whether its turn is over.
function Groups.serve(groups, group)
  local others = group.others or NONE
  local weight = (others.limits or NONE).weight or (groups.queue.perGroup or NONE).weight or 1
  local taken = (others.taken or 0) + 1
  group.waiting, group.free = group.waiting - 1, group.free - 1
  if taken < weight and group.waiting > 0 and group.free > 0 then
    group.others = { limits = others.limits, taken = taken }
    return false
  elseif others.taken then
    group.others = others.limits and { limits = others.limits }
  end
  group.turn, groups.size = 'left', groups.size - 1
  Groups.place(groups, group)
  return true
end

---@param groups PlainGroups
local function saveRotation(groups)
  local left, joined, scores = {}, {}, {}
  for _, group in ipairs(groups.all) do
    if group.turn == 'left' then
      left[#left + 1] = group.name
    elseif group.turn and group.turn ~= 'stored' then
      joined[#joined + 1], scores[#scores + 1] = group.name, string.format('%d', group.turn)
    end
  end
  Bulk.send('ZREM', groups.rotation, left)
  Bulk.sendPairs('ZADD', groups.rotation, scores, joined)
  local priorities = key('rotations', groups.queue.name)
  if joined[1] then
    Bulk.sendPairs('ZADD', priorities, '0', { '0' })
  elseif left[1] and groups.size == 0 then
    Bulk.send('ZREM', priorities, { '0' })
  end
  groups.queue.markReady = groups.queue.markReady or groups.joined[1] ~= nil
end

---@param groups PlainGroups
function Groups.save(groups)
  local ids, records, resized, sizes, idleIds, idleNames = {}, {}, {}, {}, {}, {}
  for index = 1, #groups.all do
    local group, id = groups.all[index], groups.ids[index]
    local size, turn = 0 - group.waiting, group.turn and group.turn ~= 'left' and 0 or nil
    if size < 0 or next(group.running) or group.others then
      local place = #ids + 1
      ids[place], records[place] = id, pack(group.opened, group.waiting, group.running, turn, size, group.others)
      if size ~= group.size then
        resized[#resized + 1], sizes[#sizes + 1] = group.name, digits(size)
      end
    else
      idleIds[#idleIds + 1], idleNames[#idleNames + 1] = id, group.name
    end
  end
  local bySize = Queues.groupsOf(groups.queue.name)
  Bulk.sendPairs('HSET', RECORDS, ids, records)
  Bulk.sendPairs('ZADD', bySize, sizes, resized)
  Bulk.send('HDEL', RECORDS, idleIds)
  Bulk.send('ZREM', bySize, idleNames)
  saveRotation(groups)
end

return Groups
