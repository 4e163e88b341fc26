-- Starts and ends attempts. An attempt lasts as long as its lease, and only the holder of the
-- lease's token can report on it.

local Gates = require('gates.all')
local Runs = require('lifecycle.runs')
local AttemptLog = require('model.attempt-log')
local Backlog = require('model.backlog')
local DebounceKey = require('model.debounce-key')
local Events = require('model.events')
local GroupOverruns = require('model.group-overruns')
local Holds = require('model.holds')
local Removals = require('model.removals')
local Retrying = require('model.retrying')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Waits = require('model.waits')
local Watermarks = require('model.watermarks')
local Workers = require('model.workers')
local Call = require('storage.call')
local Damage = require('storage.damage')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local millis, now = Values.millis, Call.now

---@class Report: Ending
---@field action? 'FailJob'|'Ignore'|'Count' What the run's failure policy makes of it.
---@field wait? Wait What its RetryAfter, or its reply's Retry-After header, asks for.
---@field waitsFor? string[] The steps for which its handler has suspended.
---@field overrunning? true Its handler is still running, and keeps its group's slot.
---@field progress? string
---@field output? OutputUpdate

local Attempts = {}

-- The task, if `token` still holds its lease.
---@param id string
---@param token string
---@return Task?
function Attempts.held(id, token)
  local task = Task.get(id)
  return task and task.lease and task.lease.token == token and task or nil
end

Attempts.renew = Transitions.renewLease

-- The completion that an attempt is told that it works on.
---@param run Run
---@param task Task
---@return integer?
function Attempts.indexOf(run, task)
  return run.policy.completionMode == 'Indexed' and task.index or nil
end

---@param run Run
---@param task Task
---@param worker Worker
local function beginRun(run, task, worker)
  local policy = Workers.policyFor(run, worker)
  if policy ~= run.policy then
    run.givenPolicy, run.policy = run.policy, policy
  end
  if policy.activeDeadlineSeconds then
    run.deadlineAt = now + millis(policy.activeDeadlineSeconds)
  end
  run.startedAt, run.running, task.index = now, 0, 0
  DebounceKey.noteStarted(run)
  if run.schedule then
    Schedule.settle(run)
    Backlog.remove(run)
  end

  local needed = Run.option(run, 'completions')
  if needed > 1 then
    run.width = math.min(Run.option(run, 'parallelism'), needed)
    run.completions = { needed = needed, succeeded = 0 }
  end
end

---@param run Run
---@param task Task
---@param worker Worker
---@param token string
function Attempts.start(run, task, worker, token)
  if run.attempts == 0 then
    beginRun(run, task, worker)
  end
  run.state, run.attempts, run.running = 'running', run.attempts + 1, run.running + 1
  if run.reason then
    run.reason = nil
  end
  for index = 1, run.attempts == 1 and run.width and run.width - 1 or 0 do
    Gates.hold(run, Transitions.add(run, index))
  end
  AttemptLog.begin(run, worker.id, Attempts.indexOf(run, task))
  Runs.setTimer(run)
  Events.note(run)
  Transitions.lease(task, run, { token = token, attempt = run.attempts, ms = worker.leaseMs })
  Gates.hold(run, task)
end

---@param run Run
---@param task Task
---@param at number
local function goOnAt(run, task, at)
  Transitions.makeReady(task, at)
  Gates.hold(run, task)
  Gates.release(task)
end

---@param run Run
---@param task Task
local function succeed(run, task)
  local completions = run.completions
  if completions then
    completions.succeeded, run.streak = completions.succeeded + 1, nil
  end
  if not completions or completions.succeeded == completions.needed then
    Watermarks.noteSuccess(run)
    return Runs.close(run, 'succeeded')
  end
  -- The first `width` indexes were handed out at the start, and each success hands out one more.
  task.index = run.width + completions.succeeded - 1
  if task.index < completions.needed then
    goOnAt(run, task, now)
  else
    Runs.deleteTask(task, run)
  end
end

---@param run Run
---@param task Task
---@param report Report
local function fail(run, task, report)
  if report.cause == 'InvalidPayload' or report.cause == 'DeadlineExceeded' then
    return Runs.close(run, 'failed', report.cause)
  elseif report.action == 'FailJob' then
    return Runs.close(run, 'failed', 'FailurePolicy')
  elseif report.action ~= 'Ignore' then
    run.failures = (run.failures or 0) + 1
  end
  if (run.failures or 0) > Run.option(run, 'backoffLimit') then
    return Runs.close(run, 'failed', 'BackoffLimitExceeded')
  end
  run.streak, run.reason = (run.streak or 0) + 1, 'Backoff'
  Retrying.add(run)
  goOnAt(run, task, Waits.afterFailure(run, task, report.wait))
end

---@param run Run
---@param task Task
---@param report Report
local function conclude(run, task, report)
  run.running = run.running - 1
  if report.progress then
    run.progress = report.progress
  end
  -- The lease ends first, so that closing the run does not ask this attempt to stop.
  Transitions.endLease(task)
  if report.cause ~= 'Shutdown' then
    Retrying.remove(run)
  end
  if not report.cause then
    succeed(run, task)
  elseif report.cause == 'Shutdown' then
    goOnAt(run, task, now)
  elseif report.cause == 'Suspended' then
    Gates.suspend(run, task, report.waitsFor)
  elseif report.cause == 'RetryAfter' then
    run.reason = 'RetryAfter'
    goOnAt(run, task, Waits.afterRetryAfter(run, report.wait))
  else
    fail(run, task, report)
  end
  if run.finishedAt then
    return
  elseif run.lastAttempt or Removals.isPending(run.schedule) then
    return Runs.close(run, 'cancelled', 'Cancelled')
  end
  run.state = run.running > 0 and 'running' or 'waiting'
  run.reason = run.running == 0 and run.reason or nil
  Run.save(run)
  Events.note(run)
end

-- Why a leased attempt must stop, if its run is over; and the run, if history still holds it.
---@param task Task
---@return string?, Run?
function Attempts.check(task)
  local run = Run.get(task.run)
  if task.lease.stop then
    return task.lease.stop, run
  elseif not run or run.finishedAt or run.state ~= 'running' or run.attempts < task.lease.attempt then
    Damage.note(run and 'inconsistent' or 'lost', Run.key, task.run)
    return 'WorkerLost', nil
  elseif not Runs.enforce(run) then
    task.lease.stop = task.lease.stop or 'DeadlineExceeded'
  end
  return task.lease.stop, run
end

-- Ends the lease. A report for a run that is already closed decides nothing, but its hold stands.
---@param task Task
---@param report Report
function Attempts.finish(task, report)
  if report.wait then
    Holds.add(task.queue, task.group, report.wait)
  end
  if report.overrunning and task.group then
    local overrun = { task = task.id, token = task.lease.token, run = task.run, queue = task.queue, group = task.group }
    GroupOverruns.record(overrun, task.lease.ms)
  end
  local stopped, run = Attempts.check(task)
  if run then
    AttemptLog.append(run, task.lease.attempt, report.output)
    AttemptLog.close(run, task.lease.attempt, report, stopped)
  end
  if run and not stopped then
    conclude(run, task, report)
  else
    Runs.deleteTask(task, run)
  end
end

---@param task Task
function Attempts.expire(task)
  Attempts.finish(task, task.lease.handingBack and { cause = 'Shutdown' } or {
    cause = 'WorkerLost',
    error = 'the worker stopped renewing its lease',
  })
end

-- Every task that has a lease.
---@return Task[]
function Attempts.leasedTasks()
  return Transitions.leased(math.huge, SortedSet.ALL)
end

-- When Redis's clock has stepped forward, leases have not really aged. To end one for that would
-- start the next attempt beside a live one. Each process that sees the step says so, hence the limit.
---@param stepMs number
function Attempts.shiftLeases(stepMs)
  for _, task in ipairs(Attempts.leasedTasks()) do
    local shifted = SortedSet.score(Transitions.LEASES, task.id) + stepMs
    SortedSet.add(Transitions.LEASES, task.id, math.min(shifted, now + task.lease.ms))
  end
end

return Attempts
