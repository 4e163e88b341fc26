-- Matches runs to workers. A worker is { id, queues, can: { [need]: policy }, capacity?, isolates? }.
-- Amounts are { cpu?, memory? }; where a worker names none, it has no limit.

local RESOURCES = { 'cpu', 'memory' }

-- What is given wins, field by field.
local function merge(given, fallback)
  if not next(fallback) then
    return given
  end
  local merged = {}
  for name, value in pairs(fallback) do
    merged[name] = value
  end
  for name, value in pairs(given) do
    merged[name] = type(value) == 'table' and merge(value, fallback[name] or {}) or value
  end
  return merged
end

local function needOf(run)
  return run.job and 'job:' .. run.job or run.kind
end

-- The policy that the run has, or would be given if this worker were the first to start it.
function Fit.policy(run, worker)
  return run.attempts > 0 and run.policy or merge(run.policy, worker.can[needOf(run)] or NONE)
end

function Fit.requests(policy)
  return policy.resources and merge(policy.resources.requests, policy.resources.limits) or NONE
end

function Fit.memoryLimit(policy)
  return policy.resources and policy.resources.limits.memory
end

function Fit.within(requests, amounts)
  for _, name in ipairs(RESOURCES) do
    if amounts[name] and (requests[name] or 0) > amounts[name] then
      return false
    end
  end
  return true
end

function Fit.subtract(requests, amounts)
  for _, name in ipairs(RESOURCES) do
    amounts[name] = amounts[name] and math.max(amounts[name] - (requests[name] or 0), 0)
  end
end

-- Whether the worker would give the run's handler a process of its own.
function Fit.isolated(run, policy, worker)
  if not run.job or not worker.isolates or policy.isolation then
    return run.job ~= nil and policy.isolation == 'process'
  end
  return (policy.activeDeadlineSeconds or policy.attemptTimeoutSeconds or Fit.memoryLimit(policy)) ~= nil
end

local function unknownTo(run)
  return run.job and 'HandlerNotFound' or 'NotAllowed'
end

-- Why the worker could never take the run, or nil if it could.
function Fit.refusal(run, worker)
  if not worker.can[needOf(run)] then
    return unknownTo(run)
  end
  local policy = Fit.policy(run, worker)
  local isolable = worker.isolates or not Fit.isolated(run, policy, worker)
  if not isolable or not Fit.within(Fit.requests(policy), worker.capacity or NONE) then
    return 'Unschedulable'
  end
end

local workersByQueue

local function workersOn(queue)
  if not workersByQueue then
    workersByQueue = {}
    for _, json in ipairs(call('HVALS', key('workers'))) do
      local worker = decode(json)
      for _, name in ipairs(worker.queues) do
        workersByQueue[name] = workersByQueue[name] or {}
        table.insert(workersByQueue[name], worker)
      end
    end
  end
  return workersByQueue[queue] or {}
end

-- Why no live worker can take the run, or nil if one can. `refuser` may not have registered yet.
function Fit.reason(run, refuser)
  local reason = refuser and Fit.refusal(run, refuser) or unknownTo(run)
  for _, worker in ipairs(workersOn(run.queue)) do
    local refusal = Fit.refusal(run, worker)
    if not refusal then
      return nil
    elseif refusal == 'Unschedulable' then
      reason = refusal
    end
  end
  return reason
end

function Fit.register(worker)
  call('HSET', key('workers'), worker.id, cjson.encode(worker))
  call('ZADD', key('workers', 'expiry'), now + worker.leaseMs, worker.id)
end

function Fit.unregister(id)
  call('HDEL', key('workers'), id)
  call('ZREM', key('workers', 'expiry'), id)
end

-- Parks a run with those that suit exactly the same workers, so that one look tells for them all.
function Fit.park(ticket, run)
  local resources = run.policy.resources or { requests = {}, limits = {} }
  local shape = { run.attempts > 0 and 'fixed' or 'open', run.policy.isolation or '', run.priority or 0 }
  for _, name in ipairs(RESOURCES) do
    table.insert(shape, (resources.requests[name] or '') .. '/' .. (resources.limits[name] or ''))
  end
  local group = table.concat({ 'worker', table.concat(shape, ','), run.queue, needOf(run) }, ':')
  Ticket.park(ticket, run, group)
  call('SADD', key('unplaced', run.queue), group)
end

-- Keeps a parked run's reason true as workers come and go.
function Fit.review(ticket)
  if ticket.parked and ticket.parked:sub(1, 7) == 'worker:' then
    local run = Run.get(ticket.run)
    Run.waitFor(run, Fit.reason(run))
  end
end

-- Up to `limit` parked tickets that the worker can take with what it has `free`, most urgent first.
function Fit.ticketsFor(worker, queue, limit, free)
  local found = {}
  for _, group in ipairs(call('SMEMBERS', key('unplaced', queue))) do
    local ids = call('ZRANGE', key('parked', group), 0, limit - 1)
    local run = ids[1] and Run.get(Ticket.get(ids[1]).run)
    if not run then
      call('SREM', key('unplaced', queue), group)
    elseif not Fit.refusal(run, worker) then
      local requests = Fit.requests(Fit.policy(run, worker))
      for _, id in ipairs(ids) do
        local at = tonumber(call('ZSCORE', key('parked', group), id))
        found[#found + 1] = { id = id, priority = run.priority or 0, at = at, rank = #found, requests = requests }
      end
    end
  end
  table.sort(found, function(a, b)
    if a.priority ~= b.priority then
      return a.priority < b.priority
    end
    return a.at < b.at or a.at == b.at and a.rank < b.rank
  end)

  local chosen = {}
  for _, candidate in ipairs(found) do
    if #chosen < limit and Fit.within(candidate.requests, free) then
      Fit.subtract(candidate.requests, free)
      chosen[#chosen + 1] = candidate.id
    end
  end
  return chosen
end
