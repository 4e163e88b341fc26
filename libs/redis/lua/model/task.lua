-- A task is the part of a run that one worker can lease, and the ledger's side of one BullMQ job.
-- A run has one, or one for each parallel completion. It is a record of its own because a leased
-- task outlives its run, and even the run's history, until its process is gone.

local Call = require('storage.call')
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
---@field run string
---@field readyAt? number It may start from then on. Until then its job is delayed.
---@field parked? string The key under which a gate makes it wait. Its job is delayed.
---@field lease? Lease A worker is making an attempt. Its job is active.
---@field index? integer The completion that it is working on.
---@field schedule? string Its run's, for the gate of that name.
---@field debounce? string The key that it holds.
---@field retryChain? string The chain that it holds.

local stored = Records.open(Call.key('tickets'), Records.mapCodec('id', cmsgpack.pack, cmsgpack.unpack))

local Task = {
  key = stored.key,
  ---@type fun(id: string): Task?
  get = stored.get,
  prefetch = stored.prefetch,
  ---@type fun(task: Task)
  save = stored.save,
  delete = stored.delete,
}

local ESCAPES = { ['%'] = '%25', [':'] = '%3A' }
local UNESCAPES = { ['%25'] = '%', ['%3A'] = ':' }

-- For an id that an index or a run has given.
---@param id string
---@return Task
function Task.require(id)
  return stored.get(id) or error('the task ' .. id .. ' has no record', 2)
end

-- BullMQ refuses colons in ids. Each further task of a parallel run adds `%p` and its number.
---@param run Run
---@param number? integer
---@return string
function Task.idFor(run, number)
  local jobId = run.schedule and run.id:gsub('[%%:]', ESCAPES) or run.id
  return number and run.queue .. ':' .. jobId .. '%p' .. number or run.queue .. ':' .. jobId
end

-- The run that a job of ours was added for.
---@param jobId string
---@return string
function Task.runIdOf(jobId)
  return (jobId:gsub('%%p%d+$', ''):gsub('%%..', UNESCAPES))
end

---@param id string
---@return string queue, string jobId
function Task.split(id)
  local colon = id:find(':', 1, true)
  return id:sub(1, colon - 1), id:sub(colon + 1)
end

-- Whether the task's job was added by someone else, and adopted.
---@param task Task
---@param jobId string
---@return boolean
function Task.isForeign(task, jobId)
  return jobId ~= task.run and not task.schedule and Task.runIdOf(jobId) ~= task.run
end

---@param run Run
---@return Task[]
function Task.allOf(run)
  local tasks = { run.task and Task.get(run.task) }
  for number = 1, (run.width or 1) - 1 do
    tasks[#tasks + 1] = Task.get(Task.idFor(run, number))
  end
  return tasks
end

return Task
