-- Counts what a partition holds, and names the first few of whatever is wrong. Its cost does not
-- grow with the number of schedules or runs. On its way it forgets the queues that have long been idle.
--
--   in   limit, overdueMs
--   out  see PartitionOverview in overview.ts

local Inspect = require('bullmq.inspect')
local Queue = require('bullmq.queue')
local Placement = require('gates.placement')
local Runs = require('lifecycle.runs')
local Incidents = require('model.incidents')
local Schedule = require('model.schedule')
local Task = require('model.task')
local Workers = require('model.workers')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

local now = Call.now

-- The queues that were last used, or seen to hold something.
local MAX_QUEUES = 1000
local FORGET_IDLE_QUEUE_MS = 7 * 24 * 3600 * 1000

---@param name string
---@return table
local function describeQueue(name)
  local queue = Queue.get(name)
  local counts = Inspect.counts(queue)
  local load = {
    name = name,
    waiting = counts.ready,
    running = counts.active,
    later = counts.delayed,
    paused = queue.paused,
    limited = (queue.concurrency or queue.rateLimit) ~= nil,
    unserved = {},
  }

  ---@param at? number
  local function waitsSince(at)
    load.oldest = at and at <= now and math.min(load.oldest or at, at) or load.oldest
  end

  waitsSince(Queue.nextDelayedAt(queue))
  for _, jobId in ipairs(Inspect.heads(queue)) do
    waitsSince((Task.get(name .. ':' .. jobId) or {}).readyAt)
  end
  for waitKey, run in pairs(Placement.groups(name)) do
    local count, reason = SortedSet.count(Call.key('parked', waitKey)), Workers.refusalOfAll(run)
    load.waiting, load.later = load.waiting + count, math.max(load.later - count, 0)
    waitsSince(run.scheduledAt)
    load.unserved[#load.unserved + 1] = reason and { needs = run.job or run.kind, reason = reason, count = count }
  end
  return load
end

---@return table[]
local function describeQueues()
  local loads = {}
  for index, name in ipairs(SortedSet.latest(Runs.QUEUES, math.huge, MAX_QUEUES)) do
    local load = describeQueue(name)
    if load.waiting + load.running + load.later > 0 then
      SortedSet.add(Runs.QUEUES, name, now)
    end
    loads[index] = load
  end
  for _, name in ipairs(SortedSet.upTo(Runs.QUEUES, now - FORGET_IDLE_QUEUE_MS, MAX_QUEUES)) do
    SortedSet.remove(Runs.QUEUES, name)
  end
  return loads
end

---@param input { limit: integer, overdueMs: number }
return Script.run(function(input)
  local halted, overdue, lateBy = {}, {}, now - input.overdueMs
  for index, name in ipairs(SortedSet.upTo(Schedule.HALTED, math.huge, input.limit)) do
    halted[index] = { schedule = name, why = Schedule.get(name).halted }
  end
  for index, name in ipairs(SortedSet.upTo(Schedule.DUE, lateBy, input.limit)) do
    overdue[index] = { schedule = name, tick = Schedule.get(name).next }
  end
  return {
    schedules = SortedSet.count(Schedule.NAMES),
    overdue = { count = SortedSet.count(Schedule.DUE, lateBy), first = overdue },
    halted = { count = SortedSet.count(Schedule.HALTED), first = halted },
    failing = Incidents.latest(input.limit),
    queues = describeQueues(),
  }
end)
