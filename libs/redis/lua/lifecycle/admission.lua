-- Decides, for each task that is offered to a worker, whether an attempt starts.

local Foreign = require('bullmq.foreign')
local JobLock = require('bullmq.job-lock')
local Jobs = require('bullmq.jobs')
local Gates = require('gates.all')
local Adoption = require('lifecycle.adoption')
local Attempts = require('lifecycle.attempts')
local CatchUp = require('lifecycle.catch-up')
local grantOf = require('lifecycle.grant')
local Overlap = require('lifecycle.overlap')
local RunIntegrity = require('lifecycle.run-integrity')
local Runs = require('lifecycle.runs')
local AttemptLog = require('model.attempt-log')
local Group = require('model.group')
local Indexes = require('model.indexes')
local Offer = require('model.offer')
local Receipts = require('model.receipts')
local Run = require('model.run')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Transitions = require('model.transitions')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

---@class Dispatch One call's work for one worker on one queue.
---@field queue Queue
---@field offer Offer
---@field token string For its leases and locks. It has the form of a new run id.
---@field grants table[]
---@field handovers table[] The foreign jobs that the worker is to finish through BullMQ.

local Admission = {}

---@param dispatch Dispatch
---@param run Run
---@param task Task
function Admission.grant(dispatch, run, task)
  local grants, offer = dispatch.grants, dispatch.offer
  grants[#grants + 1] = grantOf(run, task, offer.worker)
  Offer.spend(offer, run)
end

---@param dispatch Dispatch
---@param jobId string An active job's.
---@param runId? string
function Admission.handOver(dispatch, jobId, runId)
  local run = runId and Run.get(runId)
  local ending = run or runId and Receipts.get(runId)
  JobLock.take(dispatch.queue, jobId, dispatch.token, dispatch.offer.worker.leaseMs)
  table.insert(dispatch.handovers, {
    jobId = jobId,
    fields = Foreign.fields(dispatch.queue, jobId),
    run = ending and { id = runId, state = ending.state, reason = ending.reason },
    error = run and run.state == 'failed' and AttemptLog.errorOf(run) or nil,
  })
end

-- A job without a task is a new foreign job, or one whose run is over.
---@param dispatch Dispatch
---@param jobId string
---@return Task?
local function adoptOrFinish(dispatch, jobId)
  local queue = dispatch.queue
  local job = Foreign.read(queue, jobId)
  local task = job and Adoption.adopt(queue, jobId, job, dispatch.token)
  if task then
    return task
  end
  Jobs.activate(queue, jobId)
  if job then
    Admission.handOver(dispatch, jobId, job.run)
    return
  end
  local id = TaskId.runIdOf(jobId)
  -- A run that is still listed as open has lost its record or its task.
  local open = SortedSet.score(Indexes.all.open, id) and Run.listedIn(Indexes.all.open, id, Run.isOpen)
  Transitions.finishJob(queue, jobId, Run.get(id))
  if open then
    RunIntegrity.checkProgress(open)
  end
end

-- Whatever it decides, the job leaves the front of the queue, or is looked at again with another run.
---@param dispatch Dispatch
---@param task Task
function Admission.admit(dispatch, task)
  if task.lease then
    -- Someone has moved the job of a running attempt.
    return Jobs.activate(dispatch.queue, task.jobId, task.lease.attempt)
  end
  -- A tick with an implied task is its schedule's only open run.
  local amongOthers = task.schedule and not task.implied
  if amongOthers then
    CatchUp.apply(task.schedule)
  end
  local run = not task.deleted and Transitions.runOf(task)
  if not run or not Runs.enforce(run) then
    return
  end
  -- The job may have been promoted by hand, or woken after the clock was set back.
  local readyAt = math.max(task.readyAt or now, run.attempts == 0 and Run.due(run) or now)
  if readyAt > now then
    return Transitions.makeReady(task, readyAt)
  end
  if amongOthers and not Overlap.resolve(run) or task.deleted or not Gates.pass(run, task, dispatch.offer) then
    return
  end
  if run.work or RunIntegrity.checkWork(run) then
    Attempts.start(run, task, dispatch.offer.worker, dispatch.token)
    Admission.grant(dispatch, run, task)
  end
end

-- Reads the tasks, and what admitting or finishing them needs, with one command for each kind.
---@param ids string[]
---@return (Task|false)[]
function Admission.prefetch(ids)
  local tasks, schedules, groups = Task.getMany(ids), {}, {}
  for index = 1, #tasks do
    local task = tasks[index]
    if task and task.schedule then
      schedules[#schedules + 1] = task.schedule
    end
    if task and task.group then
      groups[#groups + 1] = task.queue .. ':' .. task.group
    end
  end
  Watermarks.prefetch(schedules)
  Group.prefetch(groups)
  return tasks
end

---@param dispatch Dispatch
---@param jobIds string[]
function Admission.admitJobs(dispatch, jobIds)
  local queue, ids = dispatch.queue, {}
  for index = 1, #jobIds do
    ids[index] = queue.name .. ':' .. jobIds[index]
  end
  local tasks = Admission.prefetch(ids)
  for index = 1, #jobIds do
    -- Deciding one run can drop another.
    local state = queue.states[jobIds[index]]
    local task = (state == 'wait' or state == 'prioritized')
      and (tasks[index] or adoptOrFinish(dispatch, jobIds[index]))
    if task and task.group and not task.lease then
      -- Its job was promoted by hand, or its parked hour is over. It must still wait for its group's turn.
      Transitions.placeJob(task)
    elseif task then
      Admission.admit(dispatch, task)
    end
  end
end

return Admission
