-- The transitions of a task. Each moves its BullMQ job too, which is what keeps the ledger and the
-- queue in step. None relies on where the job is, as anyone may have moved or removed it by hand.

local Finished = require('bullmq.finished')
local Foreign = require('bullmq.foreign')
local JobLock = require('bullmq.job-lock')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Run = require('model.run')
local Task = require('model.task')
local Call = require('storage.call')
local Format = require('storage.format')
local SortedSet = require('storage.sorted-set')

local key, now = Call.key, Call.now

-- A parked task is woken when its turn comes. If its job arrives without that, it is parked again.
local PARKED_MS = 3600 * 1000

local LEASES = key('leases')

local Transitions = { LEASES = LEASES }

---@param id string A task's.
---@return Queue, string jobId
local function jobOf(id)
  local queue, jobId = Task.split(id)
  return Queue.get(queue), jobId
end

-- For people looking at a dashboard. Workers take their work from the ledger, never from here.
---@param run Run
---@return string
local function dataOf(run)
  if not run.job then
    return cjson.encode({ run = run.summary or run.kind })
  end
  -- The work is `{"job":…,"payload":…}`, and no JSON string can hold this text.
  local work = Run.work(run) or ''
  local _, last = work:find(',"payload":', 1, true)
  local payload = last and work:sub(last + 1, -2)
  return payload ~= 'null' and payload or '{}'
end

---@param queue Queue
---@param jobId string
---@param run Run
---@param at number
local function addJob(queue, jobId, run, at)
  -- Overdue ticks are added as delayed too, so that they sort by time with those staged before an outage.
  local timestamp = run.schedule and math.min(now, at - 1) or now
  Jobs.add(queue, {
    id = jobId,
    name = run.job or run.schedule --[[@as string]],
    data = dataOf(run),
    priority = run.priority,
    timestamp = timestamp,
    delay = math.max(at - timestamp, 0),
  })
end

-- Whether BullMQ's lock must follow the task's lease, for others who go by that lock: a flow, which
-- would let a running child be removed, and the workers of format 1, which check for stalled jobs.
---@param task Task
---@param jobId string
---@return boolean
local function needsJobLock(task, jobId)
  return Format.version == 1 or Task.isForeign(task, jobId)
end

-- Takes the task out of its present state.
---@param task Task
local function clear(task)
  if task.parked then
    SortedSet.remove(key('parked', task.parked), task.id)
    task.parked = nil
  elseif task.lease then
    local queue, jobId = jobOf(task.id)
    if needsJobLock(task, jobId) then
      JobLock.release(queue, jobId)
    end
    SortedSet.remove(LEASES, task.id)
    task.lease = nil
  else
    task.readyAt = nil
  end
end

-- Gives a task a new job, in place of one that is gone or has been finished by hand.
---@param task Task
function Transitions.restoreJob(task)
  local run, queue, jobId = Transitions.runOf(task), jobOf(task.id)
  if not run then
    return
  elseif Task.isForeign(task, jobId) then
    -- BullMQ may give an adopted job's id to another, so the task takes its run's.
    local readyAt = task.readyAt or now
    clear(task)
    Task.delete(task.id)
    task.id, task.readyAt, jobId = Task.idFor(run), readyAt, run.id
    run.task = task.id
    Task.save(task)
    Run.save(run)
  end
  Finished.remove(queue, jobId)
  addJob(queue, jobId, run, task.readyAt or now + PARKED_MS)
end

-- Puts the job of a task that is ready or parked where it belongs.
---@param task Task
---@param atFront? boolean
function Transitions.placeJob(task, atFront)
  local queue, jobId = jobOf(task.id)
  local state, at = Jobs.stateOf(queue, jobId), task.readyAt or now + PARKED_MS
  if not state or state == 'completed' or state == 'failed' then
    Transitions.restoreJob(task)
  elseif at > now then
    Jobs.delay(queue, jobId, at)
  elseif state == 'delayed' or state == 'active' then
    Jobs.makeReady(queue, jobId, atFront)
  end
end

---@param run Run
---@param id string
---@param readyAt number
---@param index? integer
---@return Task
function Transitions.create(run, id, readyAt, index)
  local task, queue, jobId =
    { id = id, run = run.id, schedule = run.schedule, readyAt = readyAt, index = index }, jobOf(id)
  Task.save(task)
  if Task.isForeign(task, jobId) then
    return task
  elseif run.schedule then
    -- Unlike a random id, a tick's may be left from a schedule of the same name.
    Finished.remove(queue, jobId)
  end
  addJob(queue, jobId, run, readyAt)
  return task
end

---@param task Task
---@param at number
---@param atFront? boolean
function Transitions.makeReady(task, at, atFront)
  clear(task)
  task.readyAt = at
  Task.save(task)
  Transitions.placeJob(task, atFront)
end

---@param task Task
---@param waitKey string
---@param rank number Those with the lowest are woken first.
function Transitions.park(task, waitKey, rank)
  clear(task)
  task.parked = waitKey
  Task.save(task)
  SortedSet.add(key('parked', waitKey), task.id, rank)
  Transitions.placeJob(task)
end

-- The ids of the first tasks that wait under a key.
---@param waitKey string
---@param limit integer
---@return string[]
function Transitions.parkedUnder(waitKey, limit)
  local parked = key('parked', waitKey)
  -- There are mostly none, and a size is quicker to read than a range.
  return SortedSet.mayExceed(parked, 0) and SortedSet.upTo(parked, math.huge, limit) or {}
end

---@param waitKey string
---@param limit integer
function Transitions.wake(waitKey, limit)
  for _, id in ipairs(Transitions.parkedUnder(waitKey, limit)) do
    Transitions.makeReady(Task.require(id), now)
  end
end

---@param task Task
---@param queue Queue
---@param jobId string
local function renew(task, queue, jobId)
  SortedSet.add(LEASES, task.id, now + task.lease.ms)
  if needsJobLock(task, jobId) then
    JobLock.take(queue, jobId, task.lease.token, task.lease.ms)
  end
end

---@param task Task
function Transitions.renewLease(task)
  renew(task, jobOf(task.id))
end

---@param task Task
---@param lease Lease
function Transitions.lease(task, lease)
  local queue, jobId = jobOf(task.id)
  clear(task)
  task.lease = lease
  Task.save(task)
  renew(task, queue, jobId)
  Jobs.activate(queue, jobId, lease.attempt)
end

-- The caller goes on to make the task ready or to delete it.
Transitions.endLease = clear

-- Finishes an active job of ours, with what became of its run.
---@param queue Queue
---@param jobId string
---@param run? Run
function Transitions.finishJob(queue, jobId, run)
  if run and run.state == 'failed' then
    Finished.record(queue, jobId, 'failed', run.reason or 'failed')
  elseif run then
    -- Without a table, as every run passes here.
    local reason = run.reason and ',"reason":"' .. run.reason .. '"' or ''
    local value = '{"id":' .. cjson.encode(run.id) .. ',"state":"' .. run.state .. '"' .. reason .. '}'
    Finished.record(queue, jobId, 'completed', value)
  else
    Finished.record(queue, jobId, 'completed', 'null')
  end
end

-- A job that a worker had is finished, and one that was waiting is removed.
---@param task Task
---@param run? Run
function Transitions.delete(task, run)
  local queue, jobId = jobOf(task.id)
  local state = Jobs.stateOf(queue, jobId)
  clear(task)
  Task.delete(task.id)
  if Task.isForeign(task, jobId) and (state == 'active' or Foreign.isLinked(queue, jobId)) then
    -- BullMQ must finish it, so it is left active, or sent to a worker, to be handed over.
    if state == 'delayed' then
      Jobs.makeReady(queue, jobId, true)
    end
  elseif state == 'active' then
    Transitions.finishJob(queue, jobId, run)
  else
    Finished.remove(queue, jobId)
  end
end

-- The run of a task that has no lease. If its record is lost the task can never start, and is
-- deleted so that it holds up no other.
---@param task Task
---@return Run?
function Transitions.runOf(task)
  local run = Run.get(task.run)
  if not run then
    redis.log(
      redis.LOG_WARNING,
      'cronledger: dropped the task ' .. cjson.encode(task.id) .. ', as its run has no record'
    )
    Transitions.delete(task)
  end
  return run
end

return Transitions
