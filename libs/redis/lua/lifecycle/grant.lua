-- What a worker is told about an attempt that it may start; see Grant in attempts.ts.

local Attempts = require('lifecycle.attempts')
local Run = require('model.run')
local Watermarks = require('model.watermarks')
local Workers = require('model.workers')
local Call = require('storage.call')
local Values = require('storage.values')

local millis, now = Values.millis, Call.now

---@param run Run
---@param task Task
---@param worker Worker
---@return table
return function(run, task, worker)
  local policy, marks = run.policy, run.schedule and Watermarks.get(run.schedule)
  local grant = {
    task = task.id,
    id = run.id,
    scheduledAt = run.scheduledAt,
    attempt = task.lease.attempt,
    work = Run.work(run),
    lateMs = run.attempts == 1 and now - math.max(Run.due(run), run.openedAt or 0) or nil,
  }
  -- Most runs have none of the rest, and even a nil costs room in a table.
  if run.schedule or run.origin or run.trace then
    grant.schedule, grant.lastSuccess = run.schedule, marks and marks.lastSuccess
    grant.idempotencyKey, grant.trace = run.origin, run.trace
  end
  if next(policy) then
    grant.index = Attempts.indexOf(run, task)
    grant.deadlineMs = run.deadlineAt and run.deadlineAt - now
    grant.timeoutMs = policy.attemptTimeoutSeconds and millis(policy.attemptTimeoutSeconds)
    grant.graceMs = policy.terminationGracePeriodSeconds and millis(policy.terminationGracePeriodSeconds)
    grant.failurePolicy = policy.failurePolicy
    grant.requests, grant.memoryLimit = Workers.requests(policy), Workers.memoryLimit(policy)
    grant.isolated = Workers.isolates(run, policy, worker)
  end
  return grant
end
