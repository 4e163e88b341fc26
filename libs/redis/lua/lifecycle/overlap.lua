-- The two concurrency policies that end a run when another falls due. To make a run wait, as
-- Forbid does, is the schedule lock's part.

local ScheduleLock = require('gates.schedule-lock')
local CatchUp = require('lifecycle.catch-up')
local Runs = require('lifecycle.runs')
local Backlog = require('model.backlog')
local Run = require('model.run')

-- Each run replaces those before it, so any that is left is among the latest, even behind a backfill.
local MAX_SEARCHED = 100

local Overlap = {}

---@param run Run
local function replaceOthers(run)
  local waiting = Backlog.before(run, MAX_SEARCHED)
  for _, older in ipairs(waiting) do
    if older.concurrencyPolicy == 'Replace' and not older.pendingSkip then
      CatchUp.dropFor(older, run, 'cancelled', 'Replaced')
    end
  end
  for _, task in ipairs(ScheduleLock.holdersAgainst(run)) do
    local started = Run.get(task.run)
    -- A retry or backfill does another tick's work, which this run would not make up for.
    if started and Runs.enforce(started) and not started.retryOf then
      Runs.close(started, 'cancelled', 'Replaced')
    end
  end
end

-- Applies Skip or Replace to a run that is due, once its upstreams have succeeded. The run may have
-- another task afterwards.
---@param run Run
---@return boolean # Whether it is still open.
function Overlap.resolve(run)
  if run.attempts > 0 or run.upstreams and Run.awaitsUpstream(run) then
    return true
  elseif run.concurrencyPolicy == 'Replace' then
    replaceOthers(run)
  elseif run.concurrencyPolicy == 'Skip' and ScheduleLock.holdersAgainst(run)[1] then
    Runs.close(run, 'skipped', 'AlreadyActive')
  end
  return not run.finishedAt
end

return Overlap
