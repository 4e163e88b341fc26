-- Renews a worker's leases, and tells it of work that no marker has woken it for.
--
--   out  statuses  for each attempt: `held`, or why it must stop
--        readyIn   for each idle queue: in how many milliseconds to ask for work, or false
--        freed     the overruns that have given up their slots

local Queue = require('bullmq.queue')
local Attempts = require('lifecycle.attempts')
local Dispatch = require('lifecycle.dispatch')
local Runs = require('lifecycle.runs')
local AttemptLog = require('model.attempt-log')
local GroupOverruns = require('model.group-overruns')
local Offer = require('model.offer')
local Run = require('model.run')
local Task = require('model.task')
local Workers = require('model.workers')
local Script = require('storage.script')

---@class Renewal
---@field task string
---@field token string
---@field stopping? string Why the worker is stopping the attempt.
---@field progress? string
---@field step? string|false The step that its handler is in. Absent until it has been in one.
---@field output? OutputUpdate

---@class HeartbeatInput
---@field worker Worker
---@field attempts Renewal[]
---@field overruns? Overrun[]
---@field idleQueues? string[] Those on which it has room. Absent once it takes no more runs.
---@field free? Amounts
---@field processes? integer
---@field warming? integer

---@param renewal Renewal
---@return string
local function renew(renewal)
  local task = Attempts.held(renewal.task, renewal.token)
  if not task then
    return 'WorkerLost'
  end
  Attempts.renew(task)
  local stop, run = Attempts.check(task)
  if run then
    AttemptLog.append(run, task.lease.attempt, renewal.output)
  end
  if run and renewal.step ~= nil then
    AttemptLog.noteStep(run, task.lease.attempt, renewal.step or nil)
  end
  if stop or not run then
    return stop or 'WorkerLost'
  elseif renewal.stopping == 'DeadlineExceeded' then
    Runs.close(run, 'failed', renewal.stopping)
    return renewal.stopping
  elseif renewal.stopping == 'Shutdown' then
    -- So that it is no failure even if the worker is killed before the process has stopped.
    task.lease.handingBack = true
    Task.save(task)
  end
  if renewal.progress and renewal.progress ~= run.progress then
    run.progress = renewal.progress
    Run.save(run)
  end
  return 'held'
end

---@param input HeartbeatInput
---@return Overrun[] # Those that are freed.
local function renewOverruns(input)
  local freed = {}
  for _, overrun in ipairs(input.overruns or {}) do
    -- While its attempt has the lease, the report that will take the slot is still on its way.
    if not Attempts.held(overrun.task, overrun.token) then
      GroupOverruns.record(overrun, input.worker.leaseMs)
      freed[#freed + 1] = overrun.returned and overrun or nil
    end
  end
  return freed
end

---@param input HeartbeatInput
return Script.run(function(input)
  local statuses, readyIn = {}, {}
  for index, renewal in ipairs(input.attempts) do
    statuses[index] = renew(renewal)
  end
  local freed = renewOverruns(input)
  if input.idleQueues then
    Workers.register(input.worker)
  else
    Workers.unregister(input.worker.id)
  end
  for index, name in ipairs(input.idleQueues or {}) do
    readyIn[index] = Dispatch.readyIn(Queue.get(name), Offer.new(input)) or false
  end
  return { statuses = statuses, readyIn = readyIn, freed = freed }
end)
