-- Tells the grouped runs that wait for a worker from those that their groups hold back. It reads only
-- the groups that could start a run, so any number that are paused or at a limit cost nothing.

local Inspect = require('bullmq.inspect')
local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local GroupLimits = require('model.group-limits')
local Queues = require('model.queues')
local Rotation = require('model.rotation')
local Task = require('model.task')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

local GROUPS_A_QUEUE = 100

-- If more than that could start a run, this many are read for their waits, as the largest may all be held.
local SAMPLED = 10

-- How many more groups this call may read, over all queues.
local budget = 2000

-- The groups that have a turn, or whose timers have ended. It stops once it has more than `limit`.
---@param queue string
---@param limit integer
---@return string[]
local function candidates(queue, limit)
  local names, seen = {}, { [Rotation.UNGROUPED] = true }

  ---@param key string
  ---@param maxScore number
  local function takeFrom(key, maxScore)
    for _, name in ipairs(#names <= limit and SortedSet.upTo(key, maxScore, limit + 2) or {}) do
      names[#names + 1], seen[name] = not seen[name] and name or nil, true
    end
  end

  for _, priority in ipairs(SortedSet.upTo(Rotation.prioritiesOf(queue), math.huge, limit + 1)) do
    takeFrom(Rotation.keyOf(queue, tonumber(priority) --[[@as integer]] or 0), math.huge)
  end
  takeFrom(Rotation.timersOf(queue), now)
  return names
end

-- How many of a group's tasks are due, how many of those could start at once, and since when.
---@param queue string
---@param name string
---@return integer due, number free, number? since
local function measure(queue, name)
  local group = Group.find(queue, name)
  if not group then
    return 0, 0
  end
  local due, head, limits = GroupBacklog.countDue(group), GroupLimits.next(group), GroupLimits.of(group)
  if not head then
    return due, 0
  end
  local slots = GroupLimits.areOrdered(limits) and 1 or (limits.concurrency or math.huge) - Group.countRunning(group)
  return due, math.min(due, slots, limits.max or math.huge), head.at
end

-- How many due runs are held back, and when the longest wait of the others began. If more groups
-- could start a run than it may read, it counts only what the largest hold back.
---@param queue Queue
---@return number held, number? oldest
return function(queue)
  local due, oldestJob = Inspect.groupedDue(queue)
  if due == 0 then
    return 0
  end
  local limit = math.max(math.min(GROUPS_A_QUEUE, budget), 1)
  local names, held, oldest = candidates(queue.name, limit), due, math.huge
  local areAll = #names <= limit
  local count = areAll and #names or math.min(limit, SAMPLED)
  for index = 1, count do
    local _, free, since = measure(queue.name, names[index])
    held, oldest = held - free, math.min(oldest, since or oldest)
  end
  budget = budget - count
  if not areAll then
    held, budget = 0, budget - limit
    for _, name in ipairs(SortedSet.upTo(Queues.groupsOf(queue.name), -1, limit)) do
      local own, free, since = measure(queue.name, name)
      held, oldest = held + own - free, math.min(oldest, since or oldest)
    end
  end

  local task = Task.get(queue.name .. ':' .. oldestJob)
  if task and task.group and task.readyAt and select(2, measure(queue.name, task.group)) > 0 then
    oldest = math.min(oldest, task.readyAt)
  end
  return math.max(math.min(held, due), 0), oldest < math.huge and oldest or nil
end
