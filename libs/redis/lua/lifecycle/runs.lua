-- Opens and closes runs.

local Gates = require('gates.all')
local ScheduleLock = require('gates.schedule-lock')
local Upstream = require('gates.upstream')
local Answers = require('lifecycle.answers')
local AttemptLog = require('model.attempt-log')
local Backlog = require('model.backlog')
local Child = require('model.child')
local Children = require('model.children')
local DebounceKey = require('model.debounce-key')
local EnqueueKey = require('model.enqueue-key')
local Events = require('model.events')
local History = require('model.history')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Receipts = require('model.receipts')
local Removals = require('model.removals')
local RetryChain = require('model.retry-chain')
local Retrying = require('model.retrying')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Steps = require('model.steps')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

local Runs = { TIMERS = Call.key('timers') }

-- Whether the run's falling due can settle it or another, with no worker free to take it.
---@param run Run
---@return boolean
local function actsWhenDue(run)
  return run.concurrencyPolicy == 'Skip'
    or run.concurrencyPolicy == 'Replace'
    or run.pendingSkip ~= nil
    or run.upstreams ~= nil and not run.askedAt
    or Run.isTick(run) and SortedSet.mayExceed(Backlog.keyOf(run), 1)
end

-- Asks for a sweep at the next moment when the run can change with no worker's help.
---@param run Run
---@param swept? boolean Whether the sweep for its falling due is the present one.
function Runs.setTimer(run, swept)
  local at = run.deadlineAt
  if run.attempts == 0 then
    local dueAhead = not swept or Run.due(run) > now
    at = dueAhead and actsWhenDue(run) and Run.due(run) or run.startBy and run.startBy + 1
  end
  if at then
    run.timed = true
    SortedSet.add(Runs.TIMERS, run.id, at)
  elseif run.timed then
    run.timed = nil
    SortedSet.remove(Runs.TIMERS, run.id)
  end
  Run.save(run)
end

-- Makes a run that is due wait for its upstreams, without waiting for a worker to look at it.
---@param run Run
---@return boolean # Whether it has to wait.
function Runs.parkForUpstream(run)
  local task = run.upstreams and Run.due(run) <= now and Task.firstOf(run)
  if not task then
    return false
  end
  local waitKey, reason = Upstream.check(run)
  if waitKey and task.parked ~= waitKey then
    Gates.park(run, task, waitKey, reason)
  end
  return waitKey ~= nil
end

---@param run Run
---@param work string
---@param adopted? string The id of a job that someone else put in the queue.
function Runs.open(run, work, adopted)
  Queues.noteUsed(run.queue)
  Run.setWork(run, work)
  local mayImply = not run.schedule or ScheduleLock.makeWay(run.schedule) and not Backlog.isExtra(run)
  Indexes.add(run, 'open')
  Transitions.open(run, mayImply, adopted)
  if run.schedule then
    Backlog.add(run)
    Runs.parkForUpstream(run)
    Runs.setTimer(run)
  end
  Run.save(run)
  Events.note(run)
end

-- Opens `run` to do again the work of another run, or of a tick that has no record.
---@param run Run
---@param work string
---@param of string
---@param old? Run
---@param fromScratch? boolean Whether to do again the steps that have returned.
function Runs.openRetry(run, work, of, old, fromScratch)
  if old and not fromScratch then
    Steps.inherit(run, old)
  end
  if old then
    Steps.follow(run, old)
    run.parent, old.retriedBy = old.parent, run.id
    Run.save(old)
  end
  if old and not old.origin then
    RetryChain.join(old, old.id)
    for _, task in ipairs(Task.allOf(old)) do
      if task.lease then
        Gates.hold(old, task)
      end
    end
  end
  RetryChain.join(run, old and old.origin or of)
  RetryChain.noteRetried(run)
  run.retryOf, run.oneOff, run.openedAt = of, old and old.oneOff, now
  -- Runs that fell due at one instant keep their order, whichever is retried first.
  run.sequence = old and run.group and old.sequence
  if run.schedule and Run.isTickId(run.origin) then
    Upstream.attach(run, (Schedule.get(run.schedule) or {}).after)
  end
  -- Work from the past waits its turn; it neither replaces the present run nor is dropped for it.
  run.concurrencyPolicy = run.concurrencyPolicy == 'Allow' and 'Allow' or nil
  Runs.open(run, work)
end

---@param task Task
---@param run? Run
function Runs.deleteTask(task, run)
  Transitions.delete(task, run)
  Gates.release(task)
end

-- Undoes `open`, but for the record and its indexes. A leased task stays until its process is gone,
-- with all that it holds, and carries the cause for which its worker must stop that process.
---@param run Run
---@param cause string
local function withdraw(run, cause)
  if run.schedule and run.attempts == 0 then
    Backlog.remove(run)
  end
  if run.upstreams then
    Upstream.withdraw(run)
  end
  if run.timed then
    SortedSet.remove(Runs.TIMERS, run.id)
  end
  local tasks = Task.allOf(run)
  for index = 1, #tasks do
    local task = tasks[index]
    if task.lease then
      task.lease.stop = cause
      Task.save(task)
      Gates.hold(run, task)
      AttemptLog.noteStop(run, task.lease.attempt, cause)
    else
      Runs.deleteTask(task, run)
    end
  end
end

-- Removes an unstarted run as if it had never been opened.
---@param run Run
function Runs.takeBack(run)
  withdraw(run, 'Cancelled')
  RetryChain.noteClosed(run)
  History.erase(run)
end

---@param run Run
---@param state Outcome
---@param reason? string
function Runs.close(run, state, reason)
  if run.attempts == 0 then
    Schedule.settle(run)
  end
  -- First, for the jobs of its tasks to show.
  run.state, run.reason = state, reason
  withdraw(run, (state == 'cancelled' or reason == 'DeadlineExceeded') and reason or 'RunFailed')
  DebounceKey.noteClosed(run)
  EnqueueKey.noteClosed(run)
  Retrying.remove(run)
  if run.withChildren then
    Children.noteParentClosed(run)
  end
  if run.slot or run.otherSlots then
    for _, own in ipairs(Child.slotsOf(run)) do
      Child.report(own.parent, own.slot, run.id, Receipts.of(run))
    end
  end
  Indexes.remove(run, 'open')
  History.record(run, state, reason)
  if run.schedule then
    Answers.noteOutcomes(run.schedule, run.scheduledAt, run.scheduledAt)
  end
end

---@param run Run
---@return boolean
function Runs.missedStart(run)
  return run.attempts == 0 and run.startBy ~= nil and now > run.startBy
end

-- Why an unstarted run that was staged ahead is not to run, now that it is due.
---@param run Run
---@return string?
local function skipReason(run)
  if run.attempts > 0 or Run.due(run) > now then
    return nil
  end
  return run.pendingSkip
    or (run.dueAt or run.awaitsStart) and Schedule.isPausedAt(run.schedule, Run.due(run)) and 'Suspended'
    or Runs.missedStart(run) and 'StartingDeadlineExceeded'
    or nil
end

-- Closes the run if time, or the removal of its schedule, has decided it.
---@param run? Run
---@return boolean # Whether it is still open.
function Runs.enforce(run)
  if not run or run.finishedAt then
    return false
  end
  local skip = run.schedule and skipReason(run)
  if run.deadlineAt and now >= run.deadlineAt then
    Runs.close(run, 'failed', 'DeadlineExceeded')
  elseif skip then
    Runs.close(run, 'skipped', skip)
  elseif run.schedule and run.state == 'waiting' and Removals.isPending(run.schedule) then
    Runs.close(run, 'cancelled', 'Cancelled')
  end
  return not run.finishedAt
end

return Runs
