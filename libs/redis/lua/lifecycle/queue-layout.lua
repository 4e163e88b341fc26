-- What each key of a BullMQ queue must hold, for a repair. layout.lua has the ledger's own keys.

local Finished = require('bullmq.finished')
local Foreign = require('bullmq.foreign')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Queues = require('model.queues')
local Run = require('model.run')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Entries = require('storage.entries')

-- A job of ours with no task must be finished, and have its run, or it could keep its payload for ever.
-- The first release left jobs without runs as a matter of course, so this is not noted as damage.
---@param name string
---@param jobId string
local function checkJob(name, jobId)
  local queue = Queue.get(name)
  if Task.get(name .. ':' .. jobId) or Foreign.read(queue, jobId) then
    return
  end
  local state = Jobs.stateOf(queue, jobId)
  if state ~= 'completed' and state ~= 'failed' or not Run.get(TaskId.runIdOf(jobId)) then
    Finished.remove(queue, jobId)
    Queues.noteMayBeEmpty(name)
  end
end

---@param name string The queue's.
---@param rest string
---@param kind KeyType|'job'
---@return KeyRule
return function(name, rest, kind)
  local rule = { rest, kind == 'job' and 'hash' or kind }
  if kind == 'job' then
    rule.whole = function()
      checkJob(name, rest)
    end
  elseif rest == 'completed' or rest == 'failed' or rest == 'delayed' then
    rule.entry = function(key, jobId)
      if Jobs.stateOf(Queue.get(name), jobId) ~= rest then
        Entries.drop(key, jobId)
        Queues.noteMayBeEmpty(name)
      end
    end
  end
  return rule
end
