-- The live workers, and the one place that says whether a worker can take a run.

local constants = require('constants')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local NONE = Values.NONE

---@class Worker See WorkerProfile in attempts.ts.
---@field id string
---@field leaseMs number
---@field queues string[]
---@field can table<string, Policy> By `job:<name>`, `command` or `http`, with the job's own policy.
---@field capacity? Amounts Where it names no amount, it has no limit.
---@field isolates? boolean Whether it can give a handler a process of its own.
---@field format? integer The newest format that it reads. Workers of format 1 do not say.

---@alias Refusal 'HandlerNotFound'|'NotAllowed'|'Unschedulable'

local Workers = {
  KEY = Call.key('workers'),
  EXPIRY = Call.key('workers', 'expiry'),
  RESOURCES = { 'cpu', 'memory' },
}

-- What is given wins, field by field.
---@generic T: table
---@param given T
---@param fallback T
---@return T
local function merge(given, fallback)
  if not next(fallback) then
    return given
  end
  local merged = {}
  for name, value in pairs(fallback) do
    merged[name] = value
  end
  for name, value in pairs(given) do
    merged[name] = type(value) == 'table' and merge(value, fallback[name] or NONE) or value
  end
  return merged
end

---@param run Placed
---@return string
function Workers.needOf(run)
  return run.job and 'job:' .. run.job or run.kind --[[@as string]]
end

-- The policy that the run has, or would be given if this worker were the first to start it.
---@param run Placed
---@param worker Worker
---@return Policy
function Workers.policyFor(run, worker)
  return (run.attempts or 0) > 0 and run.policy or merge(run.policy, worker.can[Workers.needOf(run)] or NONE)
end

---@param policy Policy
---@return Amounts?
function Workers.requests(policy)
  return policy.resources and merge(policy.resources.requests, policy.resources.limits)
end

---@param policy Policy
---@return number?
function Workers.memoryLimit(policy)
  return policy.resources and policy.resources.limits.memory
end

-- The first resource of which the policy requests more than there is.
---@param policy Policy
---@param amounts? Amounts
---@return string?
function Workers.shortage(policy, amounts)
  local requests = amounts and Workers.requests(policy)
  if amounts and requests then
    for _, name in ipairs(Workers.RESOURCES) do
      if amounts[name] and (requests[name] or 0) > amounts[name] then
        return name
      end
    end
  end
end

-- Whether the worker would give the run's handler a process of its own.
---@param run Placed
---@param policy Policy
---@param worker Worker
---@return boolean
function Workers.isolates(run, policy, worker)
  if not run.job or not worker.isolates or policy.isolation then
    return run.job ~= nil and policy.isolation == 'process'
  end
  return (policy.activeDeadlineSeconds or policy.attemptTimeoutSeconds or Workers.memoryLimit(policy)) ~= nil
end

---@param run Placed
---@return Refusal
local function unknownTo(run)
  return run.job and 'HandlerNotFound' or 'NotAllowed'
end

-- Why the worker could never take the run, and for `Unschedulable`, what it is short of.
---@param run Placed
---@param worker Worker
---@return Refusal?, string?
function Workers.refusal(run, worker)
  local own = worker.can[Workers.needOf(run)]
  if not own then
    return unknownTo(run)
  elseif not next(own) and not next(run.policy) then
    return nil
  end
  local policy = Workers.policyFor(run, worker)
  local short = not worker.isolates and Workers.isolates(run, policy, worker) and 'isolation'
    or Workers.shortage(policy, worker.capacity)
  return short and 'Unschedulable' or nil, short
end

---@type Worker[]?
local live

---@return Worker[]
function Workers.all()
  live = live or Json.values(Workers.KEY, { id = 'string', queues = 'table', can = 'table' })
  return live
end

---@param worker Worker
---@param queue string
---@return boolean
function Workers.takes(worker, queue)
  for _, name in ipairs(worker.queues) do
    if name == queue then
      return true
    end
  end
  return false
end

-- Why no live worker can take the run, or nothing if one can.
---@param run Placed
---@param refusal? Refusal That of a worker which may not have registered yet.
---@return Refusal?
function Workers.refusalOfAll(run, refusal)
  for _, worker in ipairs(Workers.all()) do
    if Workers.takes(worker, run.queue) then
      local own = Workers.refusal(run, worker)
      if not own then
        return nil
      end
      refusal = own == 'Unschedulable' and own or refusal
    end
  end
  return refusal or unknownTo(run)
end

---@param worker Worker
function Workers.register(worker)
  worker.format, live = constants.FORMAT_VERSION, nil
  Hash.set(Workers.KEY, worker.id, cjson.encode(worker))
  SortedSet.add(Workers.EXPIRY, worker.id, Call.now + worker.leaseMs)
end

---@param id string
function Workers.unregister(id)
  live = nil
  Hash.set(Workers.KEY, id, nil)
  SortedSet.remove(Workers.EXPIRY, id)
end

return Workers
