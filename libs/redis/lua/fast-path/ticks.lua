-- What a plain tick needs beyond an enqueued run: its schedule's watermarks and history. Its task is
-- implied, so it is its schedule's only open run, and a call meets each schedule once.

local constants = require('constants')
local planTrim = require('fast-path.trim')
local Expiry = require('model.expiry')
local Incidents = require('model.incidents')
local Indexes = require('model.indexes')
local Removals = require('model.removals')
local Successes = require('model.successes')
local TaskId = require('model.task-id')
local Watermarks = require('model.watermarks')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Set = require('storage.set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits = Values.digits

local NOW = digits(Call.now)
local LIMIT = constants.DEFAULTS.history.schedule.succeeded

---@class (partial) PlainTick: Run Has only the fields that watermarks and successes go by.
---@field schedule string
---@field jobId string
---@field details? table Those of its grant.

local Ticks = {}

---@param ticks PlainTick[]
---@return string[] # The names of their schedules.
local function check(ticks)
  local names, seen = {}, {}
  for index = 1, #ticks do
    names[index] = ticks[index].schedule
  end
  Watermarks.prefetch(names)
  for index = 1, #ticks do
    local tick = ticks[index]
    assert(tick.catchUpLimit and TaskId.jobIdFor(tick) == tick.jobId and not seen[tick.schedule])
    assert(not Watermarks.of(tick).awaited)
    seen[tick.schedule] = true
  end
  return names
end

---@param ticks PlainTick[]
---@return fun()
function Ticks.planStart(ticks)
  local names = check(ticks)
  for _, name in ipairs(names) do
    assert(not Removals.isPending(name))
  end
  return function()
    for index = 1, #ticks do
      local name, details = names[index], ticks[index].details
      Watermarks.raiseFloor(name, ticks[index].scheduledAt)
      details.schedule, details.lastSuccess = name, Watermarks.get(name).lastSuccess
    end
  end
end

---@param queue Queue
---@param job string
---@param ticks PlainTick[] Those of the job that have succeeded.
---@return fun(): string[] # It gives the ids of the BullMQ jobs whose runs have left history.
function Ticks.planHistory(queue, job, ticks)
  assert(not Incidents.anyAmong(ticks))
  local names, byTime, byEnd, old, places = check(ticks), {}, {}, {}, {}
  for index, name in ipairs(names) do
    byTime[index], byEnd[index] = Indexes.ofSchedule('succeeded', name), Indexes.ofSchedule('ended-succeeded', name)
    Writes.expect(byTime[index], 'zset')
    local id = Bulk.surplus(byEnd[index], 1, LIMIT)[1]
    if id then
      old[#old + 1], places[#places + 1] = id, index
    end
  end
  local trim, leaving = planTrim(queue, job, old)
  assert(#leaving == #old)
  for index, place in ipairs(places) do
    assert(leaving[index].schedule == names[place])
  end

  return function()
    local ids, times, open, jobIds, schedules = {}, {}, {}, {}, Indexes.schedulesOf('succeeded', job)
    for index, tick in ipairs(ticks) do
      ids[index], times[index], open[index] =
        tick.id, digits(tick.scheduledAt), Indexes.ofSchedule('open', tick.schedule)
      Watermarks.noteSuccess(tick)
      Successes.noteOutcome(tick)
      Expiry.noteSuccess(byEnd[index])
      Set.add(schedules, tick.schedule)
    end
    Writes.addEach(#ticks, function(index)
      return 'ZREM', open[index], ids[index]
    end, function(index)
      return 'ZADD', byTime[index], times[index], ids[index]
    end, function(index)
      return 'ZADD', byEnd[index], NOW, ids[index]
    end)
    Bulk.send('ZREM', Indexes.ofJob('open', job), ids)

    trim()
    for index, tick in ipairs(leaving) do
      Successes.noteTrimmed(tick)
      jobIds[index] = TaskId.jobIdFor(tick)
    end
    Writes.addEach(#old, function(index)
      return 'ZREM', byTime[places[index]], old[index]
    end, function(index)
      return 'ZREM', byEnd[places[index]], old[index]
    end)
    return jobIds
  end
end

return Ticks
