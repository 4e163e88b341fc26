-- The transitions of a task. Each moves its BullMQ job too, which is what keeps the ledger and the
-- queue in step. None relies on where the job is, as anyone may have moved or removed it by hand.

local Finished = require('bullmq.finished')
local Foreign = require('bullmq.foreign')
local JobLock = require('bullmq.job-lock')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local AttemptLog = require('model.attempt-log')
local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local Queues = require('model.queues')
-- It places the groups that these transitions edit, when the call ends.
local _ = require('model.rotation')
local Run = require('model.run')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Format = require('storage.format')
local SortedSet = require('storage.sorted-set')

local key, now = Call.key, Call.now

-- A parked task is woken when its turn comes. If its job arrives without that, it is parked again.
local PARKED_MS = 3600 * 1000

-- A handler may wait for months. If its job fell due meanwhile, a queue without a worker would count it as a backlog.
local SUSPENDED_MS = 10 * 365 * 24 * PARKED_MS

-- A second copy of every large payload would keep a full Redis full, however much it had drained.
local LARGE_PAYLOAD = '{"payload":"is kept with the run, as it is large"}'

local LEASES, PARKED = key('leases'), key('parked', '')

local Transitions = { LEASES = LEASES }

-- For people looking at a dashboard. Workers take their work from the ledger, never from here.
---@param run Run
---@return string
local function dataOf(run)
  if not run.job then
    return cjson.encode({ run = run.summary or run.kind })
  end
  return Run.payloadIn(Run.work(run) or '')
end

---@param queue Queue
---@param jobId string
---@param run Run
---@param at number
local function addJob(queue, jobId, run, at)
  -- Overdue ticks are added as delayed too, so that they sort by time with those staged before an outage.
  local timestamp = run.schedule and math.min(now, at - 1) or now
  local name = run.job or run.schedule --[[@as string]]
  Jobs.add(queue, jobId, name, dataOf(run), run.priority or 0, timestamp, math.max(at - timestamp, 0))
end

-- Whether BullMQ's lock must follow the task's lease, for others who go by that lock: a flow, which
-- would let a running child be removed, and the workers of format 1, which check for stalled jobs.
---@param task Task
---@return boolean
local function needsJobLock(task)
  return Format.version == 1 or Task.isForeign(task)
end

-- Takes the task out of its present state.
---@param task Task
local function clear(task)
  if task.part then
    GroupBacklog.remove(task)
  end
  if task.parked then
    SortedSet.remove(PARKED .. task.parked, task.id)
    task.parked = nil
  elseif task.lease then
    if needsJobLock(task) then
      JobLock.release(Queue.get(task.queue), task.jobId)
    end
    SortedSet.remove(LEASES, task.id)
    task.lease = nil
  else
    task.readyAt = nil
  end
end

-- Until when the job of a task that is ready or parked is to be delayed.
---@param task Task
---@return number
function Transitions.jobTime(task)
  if task.group and task.readyAt then
    return math.max(task.readyAt, 0) + Queue.GROUPED_DELAY_MS
  end
  return task.readyAt or now + (task.waitsFor and SUSPENDED_MS or PARKED_MS)
end

---@param task Task Ready or parked.
local function returnToGroup(task)
  local run = task.group and Run.get(task.run)
  if run then
    GroupBacklog.add(task, run)
  end
end

-- Gives a task a new job, in place of one that is gone or has been finished by hand.
---@param task Task
function Transitions.restoreJob(task)
  local run, queue = Transitions.runOf(task), Queue.get(task.queue)
  if not run then
    return
  elseif Task.isForeign(task) then
    -- BullMQ may give an adopted job's id to another, so the task takes its run's.
    local readyAt = task.readyAt or now
    clear(task)
    Task.rename(task, run.id)
    run.task, task.readyAt = task.id, readyAt
    Run.save(run)
  end
  Finished.remove(queue, task.jobId)
  addJob(queue, task.jobId, run, Transitions.jobTime(task))
end

-- Puts the job of a task that is ready or parked where it belongs.
---@param task Task
---@param atFront? boolean
function Transitions.placeJob(task, atFront)
  local queue, jobId = Queue.get(task.queue), task.jobId
  local state, at = Jobs.stateOf(queue, jobId), Transitions.jobTime(task)
  if not state or state == 'completed' or state == 'failed' then
    Transitions.restoreJob(task)
  elseif at > now then
    Jobs.delay(queue, jobId, at)
  elseif state == 'delayed' or state == 'active' then
    Jobs.makeReady(queue, jobId, atFront)
  end
end

---@param run Run
---@param jobId string
---@param at number
local function addFirstJob(run, jobId, at)
  local queue = Queue.get(run.queue)
  if run.schedule then
    -- Unlike a random id, a tick's may be left from a schedule of the same name.
    Finished.remove(queue, jobId)
  end
  addJob(queue, jobId, run, at)
end

-- Gives a new run its first task.
---@param run Run
---@param mayImply boolean
---@param adopted? string The id of a job that someone else put in the queue.
function Transitions.open(run, mayImply, adopted)
  local jobId, due = adopted or TaskId.jobIdFor(run), Run.due(run)
  if run.group then
    local group = Group.edit(run.queue, run.group)
    group.opened = math.max(group.opened + 1, run.sequence or 0)
    run.sequence = run.sequence or group.opened
  end
  -- Format 1 has a record for every task.
  if adopted or not mayImply or Format.version == 1 then
    run.task = Task.create(run, jobId, due).id
  end
  if run.group then
    local task = assert(Task.firstOf(run))
    GroupBacklog.add(task, run)
    addFirstJob(run, jobId, Transitions.jobTime(task))
  elseif not adopted then
    addFirstJob(run, jobId, due)
  end
end

-- Gives a parallel run a further task, for the completion with that index.
---@param run Run
---@param index integer
---@return Task
function Transitions.add(run, index)
  local task = Task.create(run, TaskId.jobIdFor(run, index), now)
  task.index = index
  returnToGroup(task)
  addFirstJob(run, task.jobId, Transitions.jobTime(task))
  return task
end

---@param task Task
---@param at number
---@param atFront? boolean
function Transitions.makeReady(task, at, atFront)
  clear(task)
  task.readyAt = at
  Task.save(task)
  returnToGroup(task)
  Transitions.placeJob(task, atFront)
end

---@param task Task
---@param waitKey string
---@param rank number Those with the lowest are woken first.
function Transitions.park(task, waitKey, rank)
  clear(task)
  task.parked = waitKey
  Task.save(task)
  SortedSet.add(PARKED .. waitKey, task.id, rank)
  returnToGroup(task)
  Transitions.placeJob(task)
end

---@param waitKey string
---@return string
function Transitions.parkedKey(waitKey)
  return PARKED .. waitKey
end

-- The first tasks that wait under a key.
---@param waitKey string
---@param limit integer
---@return Task[]
function Transitions.parkedUnder(waitKey, limit)
  local parked, tasks = PARKED .. waitKey, {}
  -- There are mostly none, and a size is quicker to read than a range.
  if SortedSet.mayExceed(parked, 0) then
    local ids = SortedSet.upTo(parked, math.huge, limit)
    Task.getMany(ids)
    for _, id in ipairs(ids) do
      tasks[#tasks + 1] = Task.listedIn(parked, id, 'parked', waitKey)
    end
  end
  return tasks
end

---@param waitKey string
---@param limit integer
function Transitions.wake(waitKey, limit)
  for _, task in ipairs(Transitions.parkedUnder(waitKey, limit)) do
    Transitions.makeReady(task, now)
  end
end

---@param task Task
function Transitions.renewLease(task)
  SortedSet.add(LEASES, task.id, now + task.lease.ms)
  if needsJobLock(task) then
    JobLock.take(Queue.get(task.queue), task.jobId, task.lease.token, task.lease.ms)
  end
end

-- Up to `limit` of the tasks whose leases end by a time.
---@param by number
---@param limit integer
---@return Task[]
function Transitions.leased(by, limit)
  local ids, tasks = SortedSet.upTo(LEASES, by, limit), {}
  Task.getMany(ids)
  for _, id in ipairs(ids) do
    tasks[#tasks + 1] = Task.listedIn(LEASES, id, 'lease')
  end
  return tasks
end

---@param task Task
---@param run Run
---@param lease Lease
function Transitions.lease(task, run, lease)
  clear(task)
  task.lease = lease
  Task.saveLease(task, run)
  Transitions.renewLease(task)
  Jobs.activate(Queue.get(task.queue), task.jobId, lease.attempt)
end

-- The caller goes on to make the task ready or to delete it.
Transitions.endLease = clear

-- Finishes an active job of ours, with what became of its run. One that stands for no attempt is not kept.
---@param queue Queue
---@param jobId string
---@param run? Run
function Transitions.finishJob(queue, jobId, run)
  if not run or run.attempts == 0 then
    Finished.record(queue, jobId, 'completed', 'null')
    Finished.discard(queue, jobId)
    return Queues.noteMayBeEmpty(queue.name)
  elseif jobId ~= run.id and jobId ~= TaskId.jobIdFor(run) then
    run.otherJobs = run.otherJobs or {}
    run.otherJobs[jobId] = true
    Run.save(run)
  end
  local data = not run.work and run.job and LARGE_PAYLOAD or nil
  if run.state == 'failed' then
    Finished.record(queue, jobId, 'failed', run.reason or 'failed', data)
    Finished.setStackTrace(queue, jobId, AttemptLog.errorOf(run))
  else
    -- Without a table, as every run passes here.
    local reason = run.reason and ',"reason":"' .. run.reason .. '"' or ''
    local value = '{"id":' .. cjson.encode(run.id) .. ',"state":"' .. run.state .. '"' .. reason .. '}'
    Finished.record(queue, jobId, 'completed', value, data)
  end
end

-- A job that a worker had is finished, and one that was waiting is removed.
---@param task Task
---@param run? Run
function Transitions.delete(task, run)
  local queue, jobId = Queue.get(task.queue), task.jobId
  local state = Jobs.stateOf(queue, jobId)
  clear(task)
  Task.delete(task)
  if Task.isForeign(task) and (state == 'active' or Foreign.isLinked(queue, jobId)) then
    -- BullMQ must finish it, so it is left active, or sent to a worker, to be handed over.
    if state == 'delayed' then
      Jobs.makeReady(queue, jobId, true)
    end
  elseif state == 'active' then
    Transitions.finishJob(queue, jobId, run)
  else
    Finished.remove(queue, jobId)
    Queues.noteMayBeEmpty(queue.name)
  end
end

-- The run of a task that has no lease. If that is lost, is over or has another task, this one must
-- never start, and is deleted so that it holds up no other.
---@param task Task
---@return Run?
function Transitions.runOf(task)
  local run = Run.get(task.run)
  if run and not run.finishedAt and (task.implied or run.task == task.id or run.width) then
    return run
  end
  Damage.note(run and 'inconsistent' or 'lost', run and Task.key or Run.key, run and task.id or task.run)
  Transitions.delete(task)
end

return Transitions
