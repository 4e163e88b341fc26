-- Undoes what has been done from outside: to the queues by hand, by another version of BullMQ or by a
-- process that died with a job under BullMQ's own lock, and any damage that would stop work silently.
-- It goes round all tasks, groups and schedules, a batch a second. The batches of tasks and groups are
-- small for as long as the queues' events tell of every change, so that a backlog costs little to keep.

local readChanges = require('bullmq.changes')
local Finished = require('bullmq.finished')
local Foreign = require('bullmq.foreign')
local Inspect = require('bullmq.inspect')
local JobLock = require('bullmq.job-lock')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Gates = require('gates.all')
local GroupIntegrity = require('lifecycle.group-integrity')
local RunIntegrity = require('lifecycle.run-integrity')
local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local Group = require('model.group')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Receipts = require('model.receipts')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Hash = require('storage.hash')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local now = Call.now

local EVERY_MS = 1000
local FULL_STEP, SMALL_STEP = { tasks = 500, groups = 50 }, { tasks = 10, groups = 5 }
local SCHEDULES_A_STEP = 50
local QUEUES_SHED_A_STEP = 5

local PROGRESS = Call.key('audit')

local Audit = {}

-- How many jobs this call has had to put right.
local mended = 0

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
    mended = mended + 1
  elseif
    state == 'delayed'
    and task.readyAt
    and Jobs.delayedUntil(queue, jobId) > math.max(Transitions.jobTime(task), now)
  then
    Transitions.placeJob(task)
    mended = mended + 1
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
  return math.abs(now - (tonumber(Hash.get(PROGRESS, 'at')) or 0)) >= EVERY_MS
end

-- Whether a producer should call the sweep for it. Workers call it anyway.
---@return boolean
function Audit.isDue()
  return redis.call('EXISTS', Task.key, Indexes.all.open) > 0 and hasRested()
end

-- The next fields or members of a key, from where the last step left off.
---@param command 'HSCAN'|'ZSCAN'
---@param key string
---@param cursorName string
---@param count integer
---@return string[]
local function nextPage(command, key, cursorName, count)
  local from = (Hash.get(PROGRESS, cursorName) or ''):match('^%d+$') or '0'
  local ids, cursor, page = {}, unpack(Writes.read(command, key, from, 'COUNT', count))
  Hash.set(PROGRESS, cursorName, cursor)
  for index = 1, #page, 2 do
    ids[#ids + 1] = page[index]
  end
  return ids
end

---@param id string
function Audit.checkRecordedTask(id)
  local task = Task.getRecorded(id)
  if task then
    RunIntegrity.checkTask(task)
    if not task.deleted then
      Gates.review(task)
      Audit.mend(id)
    end
  end
end

---@param run? Run
function Audit.checkImpliedTask(run)
  local task = Task.impliedBy(run)
  if task then
    Audit.mend(task.id)
  end
end

---@param count integer
local function checkRuns(count)
  for _, id in ipairs(nextPage('HSCAN', Task.key, 'cursor', count)) do
    Audit.checkRecordedTask(id)
  end
  local open = Indexes.all.open
  for _, run in ipairs(Run.allListedIn(open, nextPage('ZSCAN', open, 'runCursor', count), Run.isOpen)) do
    RunIntegrity.checkProgress(run)
    Audit.checkImpliedTask(run)
  end
end

---@param count integer
local function checkGroups(count)
  local ids = nextPage('HSCAN', Group.key, 'groupCursor', count)
  Group.prefetch(ids)
  for _, id in ipairs(ids) do
    GroupIntegrity.checkRecord(id)
  end
end

-- Or a backlog could drain, and leave Redis as full as before.
local function makeRoom()
  Receipts.shed()
  for _, name in ipairs(nextPage('ZSCAN', Queues.NAMES, 'queueCursor', QUEUES_SHED_A_STEP)) do
    Finished.shed(Queue.get(name))
  end
end

---@return Changes
local function checkQueues()
  local served = {}
  for _, worker in ipairs(Workers.all()) do
    for _, name in ipairs(worker.queues) do
      served[name] = true
    end
  end
  for name in pairs(served) do
    recoverStalled(Queue.get(name))
  end
  local readable, cursors = pcall(cjson.decode, Hash.get(PROGRESS, 'eventCursors'))
  local changes = readChanges(Values.keys(served), readable and type(cursors) == 'table' and cursors or {})
  Hash.set(PROGRESS, 'eventCursors', cjson.encode(changes.cursors))
  for _, id in ipairs(changes.taskIds) do
    Audit.mend(id)
  end
  return changes
end

-- What has happened unannounced to one task may have happened to any, so a whole round is in full steps.
local function checkTasks()
  local changes, stepsLeft = checkQueues(), tonumber(Hash.get(PROGRESS, 'fullSteps')) or 0
  local step, announced = (stepsLeft > 0 or changes.incomplete) and FULL_STEP or SMALL_STEP, mended
  checkRuns(step.tasks)
  checkGroups(step.groups)
  if changes.cleaned or mended > announced or Damage.isNew() then
    local most = math.max(Writes.read('HLEN', Task.key), SortedSet.count(Indexes.all.open))
    stepsLeft = math.ceil(most / FULL_STEP.tasks) + 1
  end
  Hash.set(PROGRESS, 'fullSteps', stepsLeft > 1 and Values.digits(stepsLeft - 1) or nil)
end

-- After the clock was set back it makes a whole round at once, to find those that are stalled.
---@return boolean # Whether such a round is under way.
local function checkSchedules()
  if (tonumber(Hash.get(PROGRESS, 'at')) or 0) > now + EVERY_MS then
    Hash.set(PROGRESS, 'scheduleCursor', nil)
    Hash.set(PROGRESS, 'hurrying', '1')
  end
  for _, name in ipairs(nextPage('HSCAN', Schedule.DEFINITIONS, 'scheduleCursor', SCHEDULES_A_STEP)) do
    ScheduleIntegrity.check(name)
  end
  if Hash.get(PROGRESS, 'scheduleCursor') == '0' then
    Hash.set(PROGRESS, 'hurrying', nil)
  end
  return Hash.has(PROGRESS, 'hurrying')
end

---@return boolean # Whether to take the next step at once.
function Audit.step()
  if redis.call('EXISTS', Task.key, Indexes.all.open, Workers.KEY, Schedule.DEFINITIONS) == 0 then
    return false
  elseif not hasRested() then
    return Hash.has(PROGRESS, 'hurrying') and checkSchedules()
  end
  checkTasks()
  if Writes.isFull() then
    makeRoom()
  end
  local hurrying = checkSchedules()
  -- Damage seldom comes alone, so there is no rest after it.
  local damaged = Damage.isNew()
  Hash.set(PROGRESS, 'at', not damaged and Values.digits(now) or nil)
  return hurrying or damaged
end

return Audit
