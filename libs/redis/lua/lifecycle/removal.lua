-- Cancels the open runs of removed schedules, in steps that are short however many there are.
-- Until the last step no such run can start, and no schedule can take the name.

local Inspect = require('bullmq.inspect')
local ScheduleLock = require('gates.schedule-lock')
local Runs = require('lifecycle.runs')
local Indexes = require('model.indexes')
local Removals = require('model.removals')
local Run = require('model.run')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')

local RUNS_A_CALL = 100

local Removal = {}

local budget = RUNS_A_CALL

-- A run with an attempt under way may finish that attempt first.
---@param name string
---@return boolean # Whether that was all of them.
local function cancelSome(name)
  local limit = budget + #Set.members(ScheduleLock.keyOf(name)) + 1
  local open = Indexes.ofSchedule('open', name)
  local ids = SortedSet.upTo(open, math.huge, limit)
  for _, id in ipairs(ids) do
    if budget == 0 or Inspect.isOverBudget() then
      return false
    end
    local run = Run.listedIn(open, id, Run.isOpen)
    if not run then
      budget = budget - 1
    elseif run.state == 'waiting' then
      budget = budget - 1
      Runs.close(run, 'cancelled', 'Cancelled')
    elseif not run.lastAttempt then
      run.lastAttempt = true
      Run.save(run)
    end
  end
  return #ids < limit
end

---@param name string
function Removal.begin(name)
  if not cancelSome(name) then
    SortedSet.add(Removals.KEY, name, 0)
  end
end

---@return boolean # Whether there is more to do.
function Removal.continue()
  for _, name in ipairs(SortedSet.upTo(Removals.KEY, math.huge, RUNS_A_CALL)) do
    if not cancelSome(name) then
      return true
    end
    SortedSet.remove(Removals.KEY, name)
  end
  return SortedSet.first(Removals.KEY) ~= nil
end

return Removal
