-- What a worker is told about an attempt that it may start; see EncodedGrant in scripts/attempts.ts.

local Foreign = require('bullmq.foreign')
local Queue = require('bullmq.queue')
local Attempts = require('lifecycle.attempts')
local Run = require('model.run')
local Task = require('model.task')
local Watermarks = require('model.watermarks')
local Workers = require('model.workers')
local Call = require('storage.call')
local Values = require('storage.values')

local digits, millis, now = Values.digits, Values.millis, Call.now

---@param run Run
---@param task Task
---@param worker Worker
---@return table
local function detailsOf(run, task, worker)
  local policy, marks = run.policy, run.schedule and Watermarks.get(run.schedule)
  local details = { schedule = run.schedule, lastSuccess = marks and marks.lastSuccess }
  -- Most have none of the rest, and even a nil costs room in a table.
  if run.dueAt or run.origin or run.openedAt or run.trace then
    details.dueAt = math.max(Run.due(run), run.openedAt or 0)
    details.idempotencyKey, details.trace = run.origin, run.trace
  end
  if run.labels then
    details.labels = run.labels
  end
  if run.parent or run.steps or run.completions then
    details.parent, details.steps, details.completion = run.parent, run.steps, run.completions and task.index
  end
  if run.upstreams then
    details.upstreams, details.upstreamResults = run.upstreams, run.upstreamResults
  end
  if not task.implied then
    details.attempt = task.lease.attempt
    details.fields = Task.isForeign(task) and Foreign.fields(Queue.get(task.queue), task.jobId) or nil
  end
  if next(policy) then
    details.index = Attempts.indexOf(run, task)
    details.deadlineMs = run.deadlineAt and run.deadlineAt - now
    details.timeoutMs = policy.attemptTimeoutSeconds and millis(policy.attemptTimeoutSeconds)
    details.graceMs = policy.terminationGracePeriodSeconds and millis(policy.terminationGracePeriodSeconds)
    details.failurePolicy = policy.failurePolicy
    details.requests, details.memoryLimit = Workers.requests(policy), Workers.memoryLimit(policy)
    details.isolated = Workers.isolates(run, policy, worker)
  end
  return details
end

---@param run Run
---@param task Task
---@param worker Worker
---@return table
return function(run, task, worker)
  -- stylua: ignore
  local detailed = not task.implied or run.schedule or run.origin or run.trace or run.labels or next(run.policy)
    or run.parent or run.steps
  local details = detailed and detailsOf(run, task, worker) or nil
  return { task.id, run.id, digits(run.scheduledAt), Run.work(run), run.group or false, details }
end
