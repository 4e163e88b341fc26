-- Undoes what has been done to the queues from outside: by hand, by another version of BullMQ, or
-- by a process that died with a job under BullMQ's own lock. It goes round all tasks, a batch a second.

local Finished = require('bullmq.finished')
local Foreign = require('bullmq.foreign')
local Inspect = require('bullmq.inspect')
local JobLock = require('bullmq.job-lock')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Gates = require('gates.all')
local Indexes = require('model.indexes')
local Run = require('model.run')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local Hash = require('storage.hash')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local now = Call.now

local EVERY_MS = 1000
local TASKS_A_STEP = 500

local PROGRESS = Call.key('audit')

local Audit = {}

-- Makes a task's job agree with the ledger.
---@param id string
function Audit.mend(id)
  local task, name, jobId = Task.get(id), TaskId.split(id)
  if task and task.lease then
    return
  end
  local queue = Queue.get(name)
  local state = Jobs.stateOf(queue, jobId)
  if not task then
    if (state == 'delayed' or state == 'wait' or state == 'prioritized') and not Foreign.read(queue, jobId) then
      Finished.remove(queue, jobId)
    end
  elseif
    not state
    or state == 'completed'
    or state == 'failed'
    or state == 'wait' and Inspect.isLost(queue, jobId, task.readyAt or now)
  then
    Transitions.restoreJob(task)
  elseif state == 'delayed' and task.readyAt and Jobs.delayedUntil(queue, jobId) > math.max(task.readyAt, now) then
    Transitions.placeJob(task)
  end
end

-- Sends back the active jobs that have neither a lease nor a lock.
---@param queue Queue
local function recoverStalled(queue)
  local jobIds, ids = Inspect.activeJobs(queue), {}
  for index, jobId in ipairs(jobIds) do
    ids[index] = queue.name .. ':' .. jobId
  end
  local leases = SortedSet.scores(Transitions.LEASES, ids)
  for index, jobId in ipairs(jobIds) do
    if not leases[ids[index]] and not JobLock.isHeld(queue, jobId) then
      queue.states[jobId] = 'active'
      Jobs.makeReady(queue, jobId)
    end
  end
end

---@return boolean
local function hasRested()
  return math.abs(now - (Hash.get(PROGRESS, 'at') or 0)) >= EVERY_MS
end

-- Whether a producer should call the sweep for it. Workers call it anyway.
---@return boolean
function Audit.isDue()
  return redis.call('EXISTS', Task.key, Indexes.all.open) > 0 and hasRested()
end

-- Keeps the cursor of a scan's reply, and returns its fields or members.
---@param reply [string, string[]]
---@param cursorName string
---@return string[]
local function advance(reply, cursorName)
  local ids, page = {}, reply[2]
  Hash.set(PROGRESS, cursorName, reply[1])
  for index = 1, #page, 2 do
    ids[#ids + 1] = page[index]
  end
  return ids
end

local function checkRecordedTasks()
  local reply = redis.call('HSCAN', Task.key, Hash.get(PROGRESS, 'cursor') or '0', 'COUNT', TASKS_A_STEP)
  for _, id in ipairs(advance(reply, 'cursor')) do
    local task = Task.get(id)
    if task then
      Gates.review(task)
      Audit.mend(id)
    end
  end
end

local function checkImpliedTasks()
  local reply = redis.call('ZSCAN', Indexes.all.open, Hash.get(PROGRESS, 'runCursor') or '0', 'COUNT', TASKS_A_STEP)
  local runIds = advance(reply, 'runCursor')
  Run.prefetch(runIds)
  for _, id in ipairs(runIds) do
    local task = Task.impliedBy(Run.get(id))
    if task then
      Audit.mend(task.id)
    end
  end
end

function Audit.step()
  if redis.call('EXISTS', Task.key, Indexes.all.open, Workers.KEY) == 0 or not hasRested() then
    return
  end
  Hash.set(PROGRESS, 'at', Values.digits(now))
  checkRecordedTasks()
  checkImpliedTasks()

  local served = {}
  for _, worker in ipairs(Workers.all()) do
    for _, name in ipairs(worker.queues) do
      served[name] = true
    end
  end
  for name in pairs(served) do
    recoverStalled(Queue.get(name))
  end
end

return Audit
