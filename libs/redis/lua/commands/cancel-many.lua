-- One step of `cancelAll`. It stops early once it has searched much of a queue, and then gives fewer answers.
--
--   in   ids, filter, by
--   out  for each run, whether it was cancelled; one that no longer matches is left alone

local Inspect = require('bullmq.inspect')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local matches = require('lifecycle.run-filter')
local Runs = require('lifecycle.runs')
local Edits = require('model.edits')
local Run = require('model.run')
local TaskId = require('model.task-id')
local Script = require('storage.script')

-- Finds the runs' jobs together, as each would otherwise be a search of its own through a long list.
---@param runs Run[]
local function findJobs(runs)
  local byQueue = {}
  for _, run in ipairs(runs) do
    if run.state == 'waiting' and not run.priority then
      local jobIds = byQueue[run.queue] or {}
      byQueue[run.queue], jobIds[#jobIds + 1] = jobIds, TaskId.jobIdFor(run)
    end
  end
  for name, jobIds in pairs(byQueue) do
    Jobs.findDelayed(Queue.get(name), jobIds)
    Jobs.findWaiting(Queue.get(name), jobIds)
  end
end

---@param input { ids: string[], filter: Filter, by: string }
return Script.run(function(input)
  local matching, answers, cancelled = {}, {}, {}
  Run.prefetch(input.ids)
  for _, id in ipairs(input.ids) do
    local run = Run.get(id)
    if run and matches(run, input.filter) then
      matching[#matching + 1], matching[id] = run, run
    end
  end
  findJobs(matching)
  for index, id in ipairs(input.ids) do
    local run = matching[id]
    answers[index] = Runs.enforce(run)
    if answers[index] then
      Runs.close(run, 'cancelled', 'Cancelled')
      cancelled[#cancelled + 1] = run
    end
    if Inspect.isOverBudget() then
      break
    end
  end
  Edits.noteRuns(cancelled, input.by, 'cancelled')
  return answers
end)
