-- A task is the part of a run that one worker can lease, and the ledger's side of one BullMQ job.
-- A run has one, or one for each parallel completion.
--
-- Most runs wait, make one attempt and end, and their own record says all about their task. Such a
-- task is implied. It gets a record when it is first saved, which sets the run's `task`: for example
-- when it is parked, or must outlive its run until its process is gone.

local Backlog = require('model.backlog')
local GroupBacklog = require('model.group-backlog')
local Run = require('model.run')
local TaskId = require('model.task-id')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Entries = require('storage.entries')
local Records = require('storage.records')

---@class Lease
---@field token string Only its holder can report on the attempt.
---@field attempt integer
---@field ms number
---@field stop? string Why the attempt must stop, once its run is over.
---@field handingBack? true Its worker is shutting down.

-- A task has exactly one of `readyAt`, `parked` and `lease`.
---@class Task
---@field id string `<queue>:<job id>`
---@field queue string
---@field jobId string
---@field run string
---@field readyAt? number It may start from then on. Until then its job is delayed.
---@field parked? string The key under which a gate makes it wait. Its job is delayed.
---@field lease? Lease A worker is making an attempt. Its job is active.
---@field index? integer The completion that it is working on.
---@field schedule? string Its run's, for the gate of that name.
---@field group? string Its run's.
---@field sequence? integer Its run's.
---@field part? string The part of its group's backlog that lists it.
---@field waitsFor? string[] The steps for which its handler has suspended.
---@field debounce? string The key that it holds.
---@field retryChain? string The chain that it holds.
---@field implied? true It has no record.
---@field deleted? true For whoever still has it in this call.

local stored = Records.open(Call.key('tickets'), {
  idField = 'id',
  encode = function(task)
    task.queue, task.jobId = nil, nil
    return cmsgpack.pack(task)
  end,
  decode = function(packed, id)
    local task = cmsgpack.unpack(packed)
    task.id, task.queue, task.jobId = id, TaskId.split(id)
    return (task.readyAt or task.parked or task.lease.ms) and (not task.group or task.sequence + 0) and task
  end,
  shape = { run = 'string' },
})

-- The implied tasks that this call has looked at, by their ids and by their runs.
---@type table<string|Run, Task>
local implied = {}

local Task = { key = stored.key }

---@param run Run
---@param jobId string
---@param readyAt? number
---@return Task
local function new(run, jobId, readyAt)
  local id = run.queue .. ':' .. jobId
  if not run.group then
    return { id = id, queue = run.queue, jobId = jobId, run = run.id, schedule = run.schedule, readyAt = readyAt }
  end
  -- stylua: ignore
  return {
    id = id, queue = run.queue, jobId = jobId, run = run.id, schedule = run.schedule, readyAt = readyAt,
    group = run.group, sequence = run.sequence or 0, part = nil,
  }
end

---@param run? Run
---@return Task?
function Task.impliedBy(run)
  if not run or run.task or run.finishedAt then
    return nil
  end
  local task = implied[run]
  if not task then
    task = new(run, TaskId.jobIdFor(run), not run.lease and Run.due(run) or nil)
    task.implied = true
    if run.lease then
      task.lease, task.index = run.lease, 0
    elseif run.group then
      task.part = GroupBacklog.partFor(task, run)
    end
    implied[run], implied[task.id] = task, task
  end
  return task
end

---@param id string
---@return Task?
function Task.get(id)
  local task = implied[id] or stored.get(id) or Task.impliedBy(Run.get(TaskId.runIdIn(id)))
  return task and task.id == id and task or nil
end

-- Like `get`, for an id among the records. One that has the id of an implied task is dropped.
---@param id string
---@return Task?
function Task.getRecorded(id)
  local twin = Task.impliedBy(Run.get(TaskId.runIdIn(id)))
  if twin and twin.id == id and stored.get(id) then
    Damage.note('inconsistent', stored.key, id)
    stored.delete(id)
  end
  return stored.get(id)
end

-- The task that a sorted set lists as leased or parked. An entry for any other is dropped.
---@param key string
---@param id string
---@param state 'lease'|'parked'
---@param waitKey? string
---@return Task?
function Task.listedIn(key, id, state, waitKey)
  local task = Task.get(id)
  if task and task[state] and task.parked == waitKey then
    return task
  end
  Entries.drop(key, id)
end

---@param run Run
---@return Task?
function Task.firstOf(run)
  local task = run.task and stored.get(run.task)
  return task and task.run == run.id and task or Task.impliedBy(run)
end

---@param run Run
---@return Task[]
function Task.allOf(run)
  local tasks = { Task.firstOf(run) }
  for number = 1, (run.width or 1) - 1 do
    tasks[#tasks + 1] = stored.get(run.queue .. ':' .. TaskId.jobIdFor(run, number))
  end
  return tasks
end

-- Reads tasks and their runs, with a command or two for all.
---@param ids string[]
---@return (Task|false)[]
function Task.getMany(ids)
  local tasks, likelyRuns, recorded, otherRuns = {}, {}, {}, {}
  for index = 1, #ids do
    likelyRuns[index] = TaskId.runIdIn(ids[index])
  end
  Run.prefetch(likelyRuns)
  for index = 1, #ids do
    local task = Task.impliedBy(Run.get(likelyRuns[index]))
    tasks[index] = task ~= nil and task.id == ids[index] and task
    if not tasks[index] then
      recorded[#recorded + 1] = ids[index]
    end
  end
  if recorded[1] then
    stored.prefetch(recorded)
    for index = 1, #ids do
      tasks[index] = tasks[index] or stored.get(ids[index]) or false
      otherRuns[#otherRuns + 1] = tasks[index] and tasks[index].run or nil
    end
    Run.prefetch(otherRuns)
  end
  return tasks
end

-- A new task with a record.
---@param run Run
---@param jobId string
---@param readyAt number
---@return Task
function Task.create(run, jobId, readyAt)
  local task = new(run, jobId, readyAt)
  stored.save(task)
  return task
end

---@param task Task
---@return Run
local function stopImplying(task)
  local run = assert(Run.get(task.run))
  implied[task.id], run.task, run.lease = nil, task.id, nil
  Run.save(run)
  return run
end

---@param task Task
function Task.save(task)
  if task.implied then
    local run = stopImplying(task)
    task.implied = nil
    if run.schedule and run.attempts == 0 then
      Backlog.add(run)
    end
  end
  stored.save(task)
end

-- For a task that has changed only by being leased.
---@param task Task
---@param run Run
function Task.saveLease(task, run)
  if task.implied then
    run.lease = task.lease
    Run.save(run)
  else
    stored.save(task)
  end
end

-- Gives a task with a record another job.
---@param task Task
---@param jobId string
function Task.rename(task, jobId)
  stored.delete(task.id)
  task.id, task.jobId = task.queue .. ':' .. jobId, jobId
  stored.save(task)
end

---@param task Task
function Task.delete(task)
  if task.implied then
    stopImplying(task)
  else
    stored.delete(task.id)
  end
  task.deleted = true
end

-- Whether the task's job was added by someone else, and adopted.
---@param task Task
---@return boolean
function Task.isForeign(task)
  return task.jobId ~= task.run and not task.schedule and TaskId.runIdOf(task.jobId) ~= task.run
end

return Task
