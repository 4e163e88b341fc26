-- A gate is one reason for a due run to wait. Every task passes them all, in this order, before an
-- attempt starts. To add one, write its file and list it here; docs/internals/adding-a-gate.md has an example.

local Capacity = require('gates.capacity')
local Debounce = require('gates.debounce')
local GroupGate = require('gates.group')
local Placement = require('gates.placement')
local QueueGate = require('gates.queue')
local RetryChain = require('gates.retry-chain')
local ScheduleLock = require('gates.schedule-lock')
local Suspension = require('gates.suspension')
local Upstream = require('gates.upstream')
local Events = require('model.events')
local Run = require('model.run')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Call = require('storage.call')

---@class Gate
---@field name? string What its wait keys begin with, before a colon. Absent if it uses another's.
---
--- Nothing if the task may pass. Otherwise the key to wait under, and the reason to show, and a
--- rank among those that wait there, if that is not to be the run's `scheduledAt`. Last comes the
--- time at which the wait ends by itself, if it does; the task is then delayed, and not parked.
---@field check? fun(run: Run, task: Task, offer: Offer): string?, string?, number?, number?
---
--- Takes what a task holds while it works. It may be called again for the same task.
---@field hold? fun(run: Run, task: Task)
---
--- Called when a task's lease has ended, the task is gone, or another gate has parked it. Gives up
--- what it should no longer hold, and wakes whoever is next. The run may have left history.
---@field release? fun(task: Task)
---
--- Called now and then for a task that is parked here, in case its wake-up went to a run that
--- never started. Returns whether to wake it, and if not, the reason to show now.
---@field review? fun(run: Run, task: Task): boolean, string?
---
--- The ids of the runs that a run is waiting for, for `explain`.
---@field blockers? fun(run: Run): string[]
---
--- For a gate that keeps runs from being offered, and so parks none: why it holds this one, if it does.
---@field whyHeld? fun(run: Run): Held?

---@class Held See Held in scripts/runs.ts.
---@field reason string
---@field scope 'queue'|'group'
---@field limit 'paused'|'hold'|'concurrency'|'rateLimit'|'ordered'
---@field max? number
---@field duration? number
---@field endsAt? number
---@field behind? string[]
---@field overrunning? string[]

---@type Gate[]
local GATES = { QueueGate, GroupGate, Upstream, Suspension, Placement, ScheduleLock, Debounce, RetryChain, Capacity }

local Gates = {}

-- Every run passes here, so each of these is looked up once.
local checks, holds = {}, {}
for _, gate in ipairs(GATES) do
  checks[#checks + 1], holds[#holds + 1] = gate.check, gate.hold
end

---@param task Task
---@return Gate?
local function gateOf(task)
  local name = task.parked and task.parked:match('^[^:]*')
  for index = 1, name and #GATES or 0 do
    if GATES[index].name == name then
      return GATES[index]
    end
  end
end

-- A run with an attempt under way is running, whatever its other completions wait for.
---@param run Run
---@param reason? string
local function showReason(run, reason)
  if run.state == 'waiting' and run.reason ~= reason then
    run.reason = reason
    Run.save(run)
    Events.note(run)
  end
end

---@param run Run
---@param task Task
function Gates.hold(run, task)
  for index = 1, #holds do
    holds[index](run, task)
  end
end

---@param task Task
function Gates.release(task)
  local own = task.parked and gateOf(task)
  for index = 1, #GATES do
    local gate = GATES[index]
    if gate.release and gate ~= own then
      gate.release(task)
    end
  end
end

---@param run Run
---@param task Task
---@param waitKey string
---@param rank? number
---@param endsAt? number
local function wait(run, task, waitKey, rank, endsAt)
  if endsAt then
    Transitions.makeReady(task, endsAt)
  else
    Transitions.park(task, waitKey, rank or run.scheduledAt)
  end
end

-- Has a task whose lease has just ended wait for the first of some steps.
---@param run Run
---@param task Task
---@param waitsFor string[]
function Gates.suspend(run, task, waitsFor)
  task.waitsFor = waitsFor
  local waitKey, reason, rank, endsAt = Suspension.check(run, task)
  run.reason = reason
  wait(run, task, waitKey or '', rank, not waitKey and Call.now or endsAt)
  Gates.hold(run, task)
  Gates.release(task)
end

-- For a task that no worker has been offered.
---@param run Run
---@param task Task
---@param waitKey string
---@param reason? string
function Gates.park(run, task, waitKey, reason)
  wait(run, task, waitKey)
  showReason(run, reason)
  Gates.release(task)
end

-- Whether the task may start an attempt now. One that may not is parked.
---@param run Run
---@param task Task
---@param offer Offer
---@return boolean
function Gates.pass(run, task, offer)
  for index = 1, #checks do
    local waitKey, reason, rank, endsAt = checks[index](run, task, offer)
    if waitKey then
      wait(run, task, waitKey, rank, endsAt)
      showReason(run, reason)
      Gates.release(task)
      return false
    end
  end
  return true
end

---@param task Task
function Gates.review(task)
  local gate = gateOf(task)
  local run = gate and Transitions.runOf(task)
  if gate and run and gate.review then
    local open, reason = gate.review(run, task)
    if open then
      Transitions.makeReady(task, Call.now)
    else
      showReason(run, reason)
    end
  end
end

-- Asks every gate, as a run that has been woken shows its reason until a worker looks at it again.
---@param run Run
---@return string[]
function Gates.blockers(run)
  local ids = {}
  for _, gate in ipairs(GATES) do
    for _, id in ipairs(gate.blockers and gate.blockers(run) or {}) do
      ids[#ids + 1] = id
    end
  end
  return ids
end

-- This is worked out when it is asked for, as one pause can hold any number of runs.
---@param run Run
---@return Held?
function Gates.whyHeld(run)
  local task = Run.shownState(run) == 'waiting' and Task.firstOf(run)
  if not task or run.reason and (task.readyAt or math.huge) > Call.now then
    return nil
  end
  for _, gate in ipairs(GATES) do
    local held = gate.whyHeld and gate.whyHeld(run)
    if held then
      return held
    end
  end
end

return Gates
