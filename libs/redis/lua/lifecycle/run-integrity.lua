-- Makes what follows from a run's record agree with it: its tasks, and its entries in the indexes.

local Gates = require('gates.all')
local GroupIntegrity = require('lifecycle.group-integrity')
local Runs = require('lifecycle.runs')
local AttemptLog = require('model.attempt-log')
local Backlog = require('model.backlog')
local Children = require('model.children')
local DebounceKey = require('model.debounce-key')
local Expiry = require('model.expiry')
local Indexes = require('model.indexes')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Transitions = require('model.transitions')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Entries = require('storage.entries')
local Format = require('storage.format')
local Hash = require('storage.hash')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local now = Call.now

-- Within this, a worker hears that it has lost its lease.
local NOTICE_MS = 5000

-- A retry chain is not looked for among more runs of one instant than this.
local MAX_SEARCHED = 100

local RunIntegrity = {}

-- Checks a task against its run, and that whatever is to move it on knows of it.
---@param task Task
function RunIntegrity.checkTask(task)
  if task.lease then
    local longest = now + task.lease.ms
    Entries.ensure(Transitions.LEASES, task.id, longest, true)
    -- It was last renewed before the clock was set back.
    if SortedSet.score(Transitions.LEASES, task.id) > longest then
      SortedSet.add(Transitions.LEASES, task.id, longest)
    end
    local run = Run.get(task.run)
    if not task.lease.stop and (not run or run.finishedAt) then
      Damage.note(run and 'inconsistent' or 'lost', Run.key, task.run)
      task.lease.stop = 'WorkerLost'
      Task.save(task)
    end
    if run and (task.group or not task.implied) then
      Gates.hold(run, task)
    end
  else
    local run = Transitions.runOf(task)
    if run and task.parked then
      Entries.ensure(Transitions.parkedKey(task.parked), task.id, run.scheduledAt, true)
    end
    if run and task.group then
      GroupIntegrity.checkTask(task, run)
    end
  end
end

-- How long an attempt can go on once the ledger no longer knows of it.
---@param run Run
---@return integer
local function windDownMs(run)
  return NOTICE_MS + Values.millis(Run.option(run, 'terminationGracePeriodSeconds'))
end

-- An attempt may still be under way, so the new task first waits out a lease that nobody holds.
---@param run Run
---@return Task
local function replaceTask(run)
  Damage.note('lost', Task.key, run.task)
  local task = Task.create(run, TaskId.jobIdFor(run), run.attempts > 0 and now or Run.due(run))
  run.task = task.id
  Run.save(run)
  Transitions.restoreJob(task)
  if run.state == 'running' then
    task.index = 0
    Transitions.lease(task, run, { token = 'lost', attempt = run.attempts, ms = windDownMs(run) })
  end
  return task
end

---@param run Run
---@param tasks Task[]
local function recountAttempts(run, tasks)
  local leased, count = {}, 0
  for _, task in ipairs(tasks) do
    if task.lease and (task.lease.attempt > run.attempts or task.lease.stop) then
      Damage.note('inconsistent', Task.key, task.id)
      Transitions.makeReady(task, now + windDownMs(run))
      Gates.release(task)
    elseif task.lease then
      leased[task.lease.attempt], count = true, count + 1
    end
  end
  if run.attempts == 0 or run.running == count then
    return
  end
  Damage.note('inconsistent', Run.key, run.id)
  for _, entry in ipairs(AttemptLog.entries(run)) do
    if not entry.finishedAt and not leased[entry.attempt] then
      AttemptLog.close(run, entry.attempt, { cause = 'WorkerLost', error = 'the ledger lost its lease' })
    end
  end
  run.running, run.state = count, count > 0 and 'running' or 'waiting'
  Run.save(run)
end

-- Checks all that an open run needs to reach its outcome. For most runs this reads nothing more.
---@param run Run
function RunIntegrity.checkProgress(run)
  local tasks, completions = Task.allOf(run), run.completions
  if completions and #tasks < math.min(run.width, completions.needed - completions.succeeded) then
    -- Nothing says which completion the lost task was working on.
    Damage.note('inconsistent', Run.key, run.id)
    return Runs.close(run, 'failed', 'Damaged')
  end
  tasks[1] = tasks[1] or replaceTask(run)
  recountAttempts(run, tasks)

  local first = tasks[1]
  if first.implied and run.schedule and SortedSet.count(Indexes.ofOwner('open', run)) > 1 then
    Damage.note('inconsistent', Run.key, run.id)
    Task.save(first)
  end
  RunIntegrity.checkTask(first)
  if run.timed then
    Entries.ensure(Runs.TIMERS, run.id, run.deadlineAt or now, not run.deadlineAt)
  end
  if run.schedule and Backlog.holds(run) then
    Entries.ensure(Backlog.keyOf(run), run.id, Run.due(run))
  end
end

-- Fails an open run that has lost its work.
---@param run Run
---@return boolean # Whether it is still open.
function RunIntegrity.checkWork(run)
  if not run.work and not Hash.has(Run.WORK, run.id) then
    Damage.note('lost', Run.WORK, run.id)
    Runs.close(run, 'failed', 'Damaged')
  end
  return Run.isOpen(run)
end

-- The sorted sets under `runs:` that are to list a run, with its score in each.
---@param run Run
---@return table<string, number>
function RunIntegrity.indexesOf(run)
  local scores = {}
  Indexes.each(function(key, _, score)
    scores[key] = score
  end, run, Run.bucket(run))
  if run.finishedAt then
    scores[Indexes.byEnd(Run.bucket(run), run)] = run.finishedAt
  end
  return scores
end

-- The runs of a retry chain have one schedule or job, and one `scheduledAt`. Only an unstarted run
-- that is no tick can be replaced by one of another time.
---@param origin string
---@param like { schedule?: string, job?: string, scheduledAt: number }
function RunIntegrity.checkChain(origin, like)
  local members, at = {}, like.scheduledAt
  for _, bucket in ipairs(Indexes.BUCKETS) do
    local index = Indexes.ofOwner(bucket, like --[[@as Run]])
    local ids = SortedSet.range(index, at, at, MAX_SEARCHED)
    if ids[MAX_SEARCHED] then
      return
    end
    for _, run in ipairs(Run.allListedIn(index, ids)) do
      members[#members + 1] = run.origin == origin and Run.bucket(run) == bucket and run or nil
    end
  end
  RetryChain.recount(origin, members, Run.isTickId(origin))
end

---@param run Run
function RunIntegrity.check(run)
  -- Until an upgrade has built the new indexes, what they lack is no damage.
  if Format.indexCursor then
    Indexes.add(run, Run.bucket(run))
  end
  for key, score in pairs(RunIntegrity.indexesOf(run)) do
    Entries.ensure(key, run.id, score)
  end
  if run.origin then
    RunIntegrity.checkChain(run.origin, run)
  end
  if run.finishedAt then
    if run.schedule and run.job and Format.version >= 2 then
      Entries.ensureMember(Indexes.schedulesOf(Run.bucket(run), run.job), run.schedule)
    end
    return Expiry.ensure(run, Indexes.byEnd(Run.bucket(run), run))
  end
  if RunIntegrity.checkWork(run) then
    DebounceKey.ensure(run)
    if run.withChildren then
      Entries.ensure(Children.PARENTS, run.id, run.startedAt)
    end
    RunIntegrity.checkProgress(run)
  end
end

return RunIntegrity
