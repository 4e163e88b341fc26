-- The general path of commands/finish-and-fetch.lua.

local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Admission = require('lifecycle.admission')
local Attempts = require('lifecycle.attempts')
local Dispatch = require('lifecycle.dispatch')
local Offer = require('model.offer')
local Task = require('model.task')
local Call = require('storage.call')

---@class TaskReport: Report
---@field task string
---@field token string

---@class Turn
---@field worker Worker
---@field queue string
---@field token string A new run id, never used for another turn.
---@field reports TaskReport[] One from a worker that has lost the lease is dropped.
---@field slots integer How many attempts to start at most.
---@field free? Amounts
---@field processes? integer
---@field warming? integer
---@field recovering? true The reply to this turn was lost: give its grants again, and no others.

---@param dispatch Dispatch
---@param task Task
---@param report Report
local function finish(dispatch, task, report)
  Attempts.finish(task, report)
  if task.deleted and Task.isForeign(task) and Jobs.stateOf(dispatch.queue, task.jobId) == 'active' then
    Admission.handOver(dispatch, task.jobId, task.run)
  end
end

---@param dispatch Dispatch
local function grantAgain(dispatch)
  for _, task in ipairs(Attempts.leasedTasks()) do
    if task.lease and task.lease.token == dispatch.token then
      local stopped, run = Attempts.check(task)
      if run and not stopped then
        Attempts.renew(task)
        Admission.grant(dispatch, run, task)
      else
        finish(dispatch, task, {})
      end
    end
  end
end

---@param input Turn
---@return table
return function(input)
  local queue, offer, reports = Queue.get(input.queue), Offer.new(input), input.reports
  ---@type Dispatch
  local dispatch = { queue = queue, offer = offer, token = input.token, grants = {}, handovers = {} }

  local ids = {}
  for index = 1, #reports do
    ids[index] = reports[index].task
  end
  Admission.prefetch(ids)
  for index = 1, #reports do
    local task = Attempts.held(ids[index], reports[index].token)
    if task then
      finish(dispatch, task, reports[index])
    end
  end

  if input.recovering then
    grantAgain(dispatch)
  elseif input.slots > 0 then
    Dispatch.fetch(dispatch, input.slots)
  end

  local readyIn = Dispatch.readyIn(queue, offer)
  -- This worker may have been woken for jobs that it has no room for.
  queue.markReady = queue.markReady or readyIn == 0 and Dispatch.readyAt(queue) == Call.now
  return {
    grants = dispatch.grants,
    handovers = dispatch.handovers,
    processes = Offer.processesWanted(offer),
    readyIn = readyIn,
  }
end
