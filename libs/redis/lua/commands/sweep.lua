-- Does what falls due with time alone. Every producer and worker calls it; none has to lead.
--
--   in   expectedAt?  the time by the caller's monotonic clock, to detect a jump of Redis's
--   out  more     whether there is more to do at once
--        stalled  see Stalls.longest

local Inspect = require('bullmq.inspect')
local Placement = require('gates.placement')
local Attempts = require('lifecycle.attempts')
local Audit = require('lifecycle.audit')
local CatchUp = require('lifecycle.catch-up')
local DueWork = require('lifecycle.due-work')
local Overlap = require('lifecycle.overlap')
local Removal = require('lifecycle.removal')
local Runs = require('lifecycle.runs')
local Upgrade = require('lifecycle.upgrade')
local History = require('model.history')
local Queues = require('model.queues')
local Relay = require('model.relay')
local Rotation = require('model.rotation')
local Run = require('model.run')
local Stalls = require('model.stalls')
local Stats = require('model.stats')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

local now = Call.now

local BATCH = 100
local CLOCK_STEP_MS = 1000

---@param id string
local function onTimer(id)
  local run = Run.listedIn(Runs.TIMERS, id, Run.isTimed)
  if not run then
    return
  elseif run.schedule then
    -- First, so that a tick past its starting deadline gives up its place in the queue.
    CatchUp.apply(run.schedule)
  end
  if Runs.enforce(run) and (not run.schedule or Run.due(run) > now or Overlap.resolve(run)) then
    Runs.parkForUpstream(run)
    Runs.setTimer(run, true)
  end
end

---@param input { expectedAt?: number }
return Script.run(function(input)
  if now - (input.expectedAt or now) > CLOCK_STEP_MS then
    Attempts.shiftLeases(now - input.expectedAt)
  end
  for _, name in ipairs(Queues.dropEmpty(BATCH)) do
    -- Reading them forgets the wait keys that have no task left.
    Placement.waitKeys(name)
  end
  for _, task in ipairs(Transitions.leased(now, BATCH)) do
    Attempts.expire(task)
  end
  for _, id in ipairs(SortedSet.upTo(Runs.TIMERS, now, BATCH)) do
    if not Inspect.isOverBudget() then
      onTimer(id)
    end
  end
  for _, id in ipairs(SortedSet.upTo(Workers.EXPIRY, now, BATCH)) do
    Workers.unregister(id)
  end
  Removal.continue()
  Rotation.expire(5 * BATCH)
  History.expire(2 * BATCH)
  Upgrade.drainOutbox(BATCH)
  local auditing = Audit.step()
  Stats.expire(BATCH / 5)
  if Relay.due()[1] then
    Script.askForRelay()
  end
  return { more = auditing or DueWork.exists(), stalled = Stalls.longest(3) }
end)
