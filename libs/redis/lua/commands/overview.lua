-- Counts what a partition holds, and names the first few of whatever is wrong. Its cost does not
-- grow with the number of schedules or runs. On its way it forgets the queues that have long been idle.
--
--   in   limit, overdueMs
--   out  see PartitionOverview in overview.ts

local Inspect = require('bullmq.inspect')
local Queue = require('bullmq.queue')
local Placement = require('gates.placement')
local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local Incidents = require('model.incidents')
local Queues = require('model.queues')
local Schedule = require('model.schedule')
local Stalls = require('model.stalls')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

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
  for waitKey, run in pairs(Placement.waitKeys(name)) do
    local count, reason = SortedSet.count(Transitions.parkedKey(waitKey)), Workers.refusalOfAll(run)
    load.waiting, load.later = load.waiting + count, math.max(load.later - count, 0)
    waitsSince(run.scheduledAt)
    load.unserved[#load.unserved + 1] = reason and { needs = run.job or run.kind, reason = reason, count = count }
  end
  return load
end

---@return table[]
local function describeQueues()
  local loads = {}
  for index, name in ipairs(SortedSet.latest(Queues.NAMES, math.huge, MAX_QUEUES)) do
    local load = describeQueue(name)
    if load.waiting + load.running + load.later > 0 then
      Queues.noteUsed(name)
    end
    loads[index] = load
  end
  for _, name in ipairs(SortedSet.upTo(Queues.NAMES, now - FORGET_IDLE_QUEUE_MS, MAX_QUEUES)) do
    SortedSet.remove(Queues.NAMES, name)
    Queues.noteMayBeEmpty(name)
  end
  return loads
end

---@param input { limit: integer, overdueMs: number }
return Script.run(function(input)
  local halted, overdue, lateBy = {}, {}, now - input.overdueMs
  for _, name in ipairs(SortedSet.upTo(Schedule.HALTED, math.huge, input.limit)) do
    local schedule = ScheduleIntegrity.check(name)
    halted[#halted + 1] = schedule and schedule.halted and { schedule = name, why = schedule.halted }
  end
  for _, name in ipairs(SortedSet.upTo(Schedule.DUE, lateBy, input.limit)) do
    local schedule = ScheduleIntegrity.check(name)
    overdue[#overdue + 1] = schedule and { schedule = name, tick = schedule.next }
  end
  return {
    schedules = SortedSet.count(Schedule.NAMES),
    overdue = { count = SortedSet.count(Schedule.DUE, lateBy), first = overdue },
    halted = { count = SortedSet.count(Schedule.HALTED), first = halted },
    stalled = Stalls.longest(input.limit),
    failing = Incidents.latest(input.limit),
    queues = describeQueues(),
    damage = Damage.notes(),
    full = Writes.isFull(),
  }
end)
