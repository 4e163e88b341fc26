-- Decides which of a group's tasks may start next, if any. It changes no task.

local Queue = require('bullmq.queue')
local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local StartLog = require('model.start-log')
local Task = require('model.task')
local Call = require('storage.call')
local Values = require('storage.values')

local now = Call.now

local GroupLimits = {}

-- Its own limits, and the queue's for those that it lacks.
---@param group Group
---@return GroupLimits
function GroupLimits.of(group)
  local own, shared = group.limits, Queue.get(group.queue).perGroup or Values.NONE
  if not own then
    return shared
  end
  local limits = {}
  for _, name in ipairs(Queue.GROUP_LIMITS) do
    limits[name] = own[name] or shared[name]
  end
  return limits
end

---@param limits GroupLimits
---@return boolean
function GroupLimits.areOrdered(limits)
  return limits.ordered == 1
end

-- What keeps every task of the group from starting, and until when if time alone will end that.
---@param group Group
---@param limits GroupLimits
---@return 'paused'|'hold'|'concurrency'|'rateLimit'|nil, number?
function GroupLimits.reached(group, limits)
  if group.paused then
    return 'paused'
  elseif group.heldUntil and group.heldUntil > now then
    return 'hold', group.heldUntil
  elseif limits.concurrency and Group.countRunning(group) >= limits.concurrency then
    return 'concurrency'
  end
  local limitedUntil = group.starts and StartLog.limitedUntil(group, limits)
  return limitedUntil and 'rateLimit' or nil, limitedUntil
end

-- The parallel completions of one run may work side by side, also in an ordered group.
---@param group Group
---@param head Head
---@return boolean
local function isAlone(group, head)
  if not head.part.started then
    return not next(group.running)
  end
  local task = Task.get((GroupBacklog.idsOf(group, head.member)))
  for id in pairs(group.running) do
    if task and (Task.get(id) or task).run ~= task.run then
      return false
    end
  end
  return true
end

-- The task that may start now, and when to decide again if nothing else has happened by then.
---@param group Group
---@return Head?, number?
function GroupLimits.next(group)
  if not next(group.parts) then
    return nil
  end
  local limits = GroupLimits.of(group)
  local reached, reachedUntil = GroupLimits.reached(group, limits)
  if reached then
    return nil, reachedUntil
  elseif not GroupLimits.areOrdered(limits) then
    return GroupBacklog.mostUrgent(group)
  end
  local head = GroupBacklog.earliest(group)
  if not head or not head.part.priority or not isAlone(group, head) then
    return nil
  end
  return head.at <= now and head or nil, head.at > now and head.at or nil
end

return GroupLimits
