-- The order in which a queue's groups take turns. Each priority has a rotation of the groups that
-- could start a run of that priority now. A group that is paused, at a limit or not yet due is in
-- none, so it costs nothing until it changes or its timer ends.

local Queue = require('bullmq.queue')
local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local GroupLimits = require('model.group-limits')
local GroupOverruns = require('model.group-overruns')
local Queues = require('model.queues')
local StartLog = require('model.start-log')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

local key, now = Call.key, Call.now

local WOKEN_A_CALL = 1000

local Rotation = {
  -- The member that stands for all runs without a group. No name is empty.
  UNGROUPED = '',
  -- Idle groups, by when their rate limit or hold no longer needs their record, and those with overruns.
  EXPIRY = key('group-expiry'),
}

---@param queue string
---@param priority integer
---@return string
function Rotation.keyOf(queue, priority)
  return key('rotation', queue, priority == 0 and '0' or tostring(priority))
end

-- The priorities that have a rotation.
---@param queue string
---@return string
function Rotation.prioritiesOf(queue)
  return key('rotations', queue)
end

---@param queue string
---@return string
function Rotation.timersOf(queue)
  return key('group-timers', queue)
end

-- A queue's paused groups, by when each was paused.
---@param queue string
---@return string
function Rotation.pausesOf(queue)
  return key('group-pauses', queue)
end

-- The rotations that this call has changed, by key.
---@type table<string, { queue: string, priority: integer, last?: number, left?: true }>
local touched = {}

-- Puts a member at the back.
---@param queue string
---@param priority integer
---@param name string
function Rotation.join(queue, priority, name)
  local rotation = Rotation.keyOf(queue, priority)
  local state = touched[rotation] or { queue = queue, priority = priority }
  if not state.last then
    state.last = tonumber(Writes.read('ZREVRANGE', rotation, '0', '0', 'WITHSCORES')[2]) or 0
    SortedSet.add(Rotation.prioritiesOf(queue), tostring(priority), priority)
    Queue.get(queue).markReady = true
  end
  touched[rotation], state.last = state, state.last + 1
  SortedSet.add(rotation, name, state.last)
end

-- Has a rotation dropped, if it turns out to have no group.
---@param queue string
---@param priority integer
---@return string # Its key.
function Rotation.dropIfEmpty(queue, priority)
  local rotation = Rotation.keyOf(queue, priority)
  local state = touched[rotation] or { queue = queue, priority = priority }
  touched[rotation], state.left = state, true
  return rotation
end

---@param queue string
---@param priority integer
---@param name string
function Rotation.leave(queue, priority, name)
  SortedSet.remove(Rotation.dropIfEmpty(queue, priority), name)
end

-- Sets a field that is the group's score in a sorted set, or is absent while it is not listed there.
---@param group Group
---@param field 'wakeAt'|'size'|'expiresAt'
---@param score? number
---@param index string
---@param member string
local function setScore(group, field, score, index, member)
  group[field] = score
  if score then
    SortedSet.add(index, member, score)
  else
    SortedSet.remove(index, member)
  end
end

-- Lists the group while it has runs or settings, and deletes it once nothing depends on it.
---@param group Group
---@param overrunEndsAt? number
local function keepOrDelete(group, overrunEndsAt)
  if group.heldUntil and group.heldUntil <= now then
    group.heldUntil = nil
  end
  local size = GroupBacklog.size(group)
  if group.dueBy and (group.dueBy <= now or size == 0) then
    group.dueBy = nil
  end
  if group.parkedRank and not (group.parts['new-parked'] or group.parts['started-parked']) then
    group.parkedRank = nil
  end
  local inUse = size > 0 or next(group.running) or group.limits or group.paused or overrunEndsAt
  local listedSize, expiresAt = inUse and 0 - size or nil, overrunEndsAt
  if not inUse and (group.heldUntil or group.starts) then
    expiresAt = math.max(group.heldUntil or now, StartLog.endsAt(group, GroupLimits.of(group)) or now)
    expiresAt = expiresAt > now and expiresAt or nil
  end
  if group.size ~= listedSize then
    setScore(group, 'size', listedSize, Queues.groupsOf(group.queue), group.name)
  end
  if group.expiresAt ~= expiresAt then
    setScore(group, 'expiresAt', expiresAt, Rotation.EXPIRY, group.id)
  end
  if inUse or expiresAt then
    Group.save(group)
  else
    Group.delete(group.id)
  end
end

-- Takes a group out of its rotation. It joins at the back when it is next placed.
---@param group Group
function Rotation.endTurn(group)
  if group.turn then
    Rotation.leave(group.queue, group.turn, group.name)
    group.turn = nil
  end
  if group.taken then
    group.taken = nil
  end
end

---@param group Group
local function place(group)
  local overrunEndsAt = group.overruns and GroupOverruns.expire(group)
  local head, wakeAt = GroupLimits.next(group)
  local priority = head and head.part.priority
  if group.turn ~= priority then
    Rotation.endTurn(group)
    group.turn = priority
    if priority then
      Rotation.join(group.queue, priority, group.name)
    end
  end
  if group.wakeAt ~= wakeAt then
    setScore(group, 'wakeAt', wakeAt, Rotation.timersOf(group.queue), group.name)
    Queue.get(group.queue).markAt = wakeAt or Queue.get(group.queue).markAt
  end
  keepOrDelete(group, overrunEndsAt)
end

-- Brings the rotations, timers and lists up to date with the groups that have been edited.
function Rotation.update()
  Group.takeChanged(place)
end

-- Decides anew for the groups whose timers have ended.
---@param queue string
function Rotation.wakeDue(queue)
  local timers = Rotation.timersOf(queue)
  for _, name in ipairs(SortedSet.upTo(timers, now, WOKEN_A_CALL)) do
    setScore(Group.edit(queue, name), 'wakeAt', nil, timers, name)
  end
end

-- Deletes up to `limit` idle groups whose time has come.
---@param limit integer
function Rotation.expire(limit)
  for _, id in ipairs(SortedSet.upTo(Rotation.EXPIRY, now, limit)) do
    SortedSet.remove(Rotation.EXPIRY, id)
    if id:find(':', 1, true) then
      Group.edit(Group.split(id)).expiresAt = nil
    end
  end
end

-- Drops the rotations that have no group left.
local function dropEmpty()
  for rotation, state in pairs(touched) do
    local count = state.left and SortedSet.count(rotation)
    if count == 0 or count == 1 and SortedSet.score(rotation, Rotation.UNGROUPED) then
      SortedSet.remove(rotation, Rotation.UNGROUPED)
      SortedSet.remove(Rotation.prioritiesOf(state.queue), tostring(state.priority))
      state.last = nil
    end
    state.left = nil
  end
end

-- The most urgent priority at which a group could start a run.
---@param queue string
---@return integer?
function Rotation.firstPriority(queue)
  Rotation.update()
  dropEmpty()
  local _, priority = SortedSet.head(Rotation.prioritiesOf(queue))
  return priority
end

Writes.beforeCommit(function()
  Rotation.update()
  dropEmpty()
end)

return Rotation
