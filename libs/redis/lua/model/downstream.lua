-- What an upstream's partition keeps for the schedules that come after it: their names, the runs that
-- wait for its ticks, and results that history has let go. A schedule that has any of these is marked
-- `awaited` in its watermarks, so that no other has to look.

local Partitions = require('model.partitions')
local Receipts = require('model.receipts')
local Relay = require('model.relay')
local Run = require('model.run')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, key, NONE = Values.digits, Call.key, Values.NONE

-- More than a backfill opens before it opens the ticks that need them; see backfill.ts.
local RESULTS_KEPT = 101

local Downstream = {}

---@param name string
---@return string # A sorted set of the names of the schedules that wait for this one.
function Downstream.schedulesOf(name)
  return key('downstream', 'schedules', name)
end

---@param name string
---@return string # A sorted set of the ids of runs, by the tick that each waits for.
function Downstream.waitersOf(name)
  return key('downstream', 'waiters', name)
end

---@param name string
---@return string results, string order # A hash by tick, and those ticks by when each was added.
local function resultsOf(name)
  return key('downstream', 'results', name), key('downstream', 'order', name)
end

---@type table<string, true>
local changed = {}

-- Has a schedule's mark decided anew when this call ends.
---@param name string
function Downstream.review(name)
  changed[name] = true
end

---@param name string
---@param dependent string
---@param waits boolean
function Downstream.link(name, dependent, waits)
  if waits then
    SortedSet.add(Downstream.schedulesOf(name), dependent, 0)
  else
    SortedSet.remove(Downstream.schedulesOf(name), dependent)
  end
  changed[name] = true
end

-- Within a partition this needs no notice, so there a removal can never overlook a new dependent.
---@param schedule Schedule
---@param after? string[]
function Downstream.setUpstreams(schedule, after)
  local links = {}
  for _, name in ipairs(schedule.after or NONE) do
    links[name] = false
  end
  for _, name in ipairs(after or NONE) do
    links[name] = true
  end
  schedule.after = after
  for name, waits in pairs(links) do
    local partition = Partitions.ofSchedule(name)
    if partition == Partitions.own then
      Downstream.link(name, schedule.name, waits)
    else
      Relay.send(partition, { 'link', name, schedule.name, waits })
    end
  end
end

---@param name string
---@param id string
---@param at number
function Downstream.addWaiter(name, id, at)
  SortedSet.add(Downstream.waitersOf(name), id, at)
  changed[name] = true
end

---@param name string
---@param id string
function Downstream.dropWaiter(name, id)
  SortedSet.remove(Downstream.waitersOf(name), id)
  changed[name] = true
end

-- For a run that leaves history. The latest tick's result outlasts those of any backfill.
---@param run Run
function Downstream.keepResult(run)
  local marks = run.state == 'succeeded' and Run.isTickId(run.origin or run.id) and Watermarks.get(run.schedule)
  if not marks or not marks.awaited then
    return
  end
  local results, order = resultsOf(marks.name)
  Hash.set(results, digits(run.scheduledAt), cjson.encode({ id = run.id, result = Receipts.of(run).result }))
  SortedSet.add(order, digits(run.scheduledAt), Call.now)
  local ticks, latest = SortedSet.upTo(order, math.huge, SortedSet.ALL), 0
  if #ticks > RESULTS_KEPT then
    for _, tick in ipairs(ticks) do
      latest = math.max(latest, tonumber(tick) or 0)
    end
    local oldest = tonumber(ticks[1]) == latest and ticks[2] or ticks[1]
    Hash.set(results, oldest, nil)
    SortedSet.remove(order, oldest)
  end
end

---@param name string
---@param at number
---@return { id: string, result?: string }?
function Downstream.keptResult(name, at)
  return Json.get((resultsOf(name)), digits(at), { id = 'string' })
end

Writes.beforeCommit(function()
  for name in pairs(changed) do
    local marks = Watermarks.get(name)
    local named = marks and SortedSet.count(Downstream.schedulesOf(name)) > 0
    local awaited = named or marks and SortedSet.count(Downstream.waitersOf(name)) > 0 or nil
    local results, order = resultsOf(name)
    for _, tick in ipairs(named and NONE or SortedSet.upTo(order, math.huge, SortedSet.ALL)) do
      Hash.set(results, tick, nil)
      SortedSet.remove(order, tick)
    end
    if marks and marks.awaited ~= awaited then
      marks.awaited = awaited
      Watermarks.save(marks)
    end
  end
end)

return Downstream
