-- The open runs whose latest attempt to end has failed. With the default back-off a run fails for ten
-- minutes before it has an outcome, and so before there is an incident.

local AttemptLog = require('model.attempt-log')
local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local SortedSet = require('storage.sorted-set')

local KEY = Call.key('retrying')

local Retrying = {}

---@param run Run
function Retrying.add(run)
  -- A process of format 1 would not take it out again.
  if Format.version >= 2 then
    -- Schedules score above jobs, so that the many runs of one job cannot hide them.
    SortedSet.add(KEY, run.id, run.schedule and 1 or 0)
  end
end

---@param run Run
function Retrying.remove(run)
  if run.streak then
    SortedSet.remove(KEY, run.id)
  end
end

---@param limit integer
---@return { count: integer, first: table[] } # See RetryingRun in scripts/operations.ts.
function Retrying.some(limit)
  local first = {}
  for index, run in ipairs(Run.allListedIn(KEY, SortedSet.latest(KEY, math.huge, limit), Run.isOpen)) do
    local failure = AttemptLog.latestFailure(run) or {}
    first[index] = {
      run = run.id,
      schedule = run.schedule,
      job = run.job,
      attempts = run.attempts,
      cause = failure.cause,
      error = failure.error,
    }
  end
  return { count = SortedSet.count(KEY), first = first }
end

return Retrying
