-- Counts what a partition holds, and names the first few of whatever is wrong. Its cost does not
-- grow with the number of schedules or runs. On its way it forgets the queues that have long been idle.
--
--   in   limit, overdueMs
--   out  see PartitionOverview in overview.ts

local loadOf = require('lifecycle.queue-load')
local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local Incidents = require('model.incidents')
local Queues = require('model.queues')
local Retrying = require('model.retrying')
local Schedule = require('model.schedule')
local Stalls = require('model.stalls')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

local now = Call.now

-- The queues that were last used, or seen to hold something.
local MAX_QUEUES = 1000
local FORGET_IDLE_QUEUE_MS = 7 * 24 * 3600 * 1000

---@return table[]
local function describeQueues()
  local loads = {}
  for index, name in ipairs(SortedSet.latest(Queues.NAMES, math.huge, MAX_QUEUES)) do
    local load = loadOf(name)
    if load.waiting + load.running + load.later > 0 or Queues.hasSettings(name) then
      Queues.noteUsed(name)
    end
    loads[index] = load
  end
  for _, name in ipairs(SortedSet.upTo(Queues.NAMES, now - FORGET_IDLE_QUEUE_MS, MAX_QUEUES)) do
    if Queues.hasSettings(name) then
      Queues.noteUsed(name)
    else
      SortedSet.remove(Queues.NAMES, name)
      Queues.noteMayBeEmpty(name)
    end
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
    retrying = Retrying.some(input.limit),
    queues = describeQueues(),
    damage = Damage.notes(),
    full = Writes.isFull(),
  }
end)
