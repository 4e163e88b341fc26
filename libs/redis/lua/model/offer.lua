-- What a worker has free at the moment when it asks for work.

local Workers = require('model.workers')

---@class Offer
---@field worker Worker
---@field free? Amounts What is left of its capacity.
---@field processes integer How many warm ones it has idle.
---@field warming integer How many more it is starting.
---@field cold table<string, true> The tasks that it would take if it had a process for them.

local Offer = {}

---@param given { worker: Worker, free?: Amounts, processes?: integer, warming?: integer }
---@return Offer
function Offer.new(given)
  local free = given.free and { cpu = given.free.cpu, memory = given.free.memory }
  return {
    worker = given.worker,
    free = free,
    processes = given.processes or 0,
    warming = given.warming or 0,
    cold = {},
  }
end

-- What the offer has too little of for the run. A process is started ahead of the attempt, so that
-- no deadline pays for it.
---@param offer Offer
---@param run Run
---@return string? # A resource, or `process`.
function Offer.shortage(offer, run)
  if not offer.free and not offer.worker.isolates then
    return nil
  end
  local policy = Workers.policyFor(run, offer.worker)
  return Workers.shortage(policy, offer.free)
    or offer.processes <= 0 and Workers.isolates(run, policy, offer.worker) and 'process'
    or nil
end

---@param offer Offer
---@param run Run
function Offer.spend(offer, run)
  if not offer.free and not offer.worker.isolates then
    return
  end
  local policy = Workers.policyFor(run, offer.worker)
  local free, requests = offer.free, Workers.requests(policy)
  if free and requests then
    for _, name in ipairs(Workers.RESOURCES) do
      free[name] = free[name] and math.max(free[name] - (requests[name] or 0), 0)
    end
  end
  if Workers.isolates(run, policy, offer.worker) then
    offer.processes = offer.processes - 1
  end
end

-- How many more processes the worker should start.
---@param offer Offer
---@return integer
function Offer.processesWanted(offer)
  local count = 0
  for _ in pairs(offer.cold) do
    count = count + 1
  end
  return math.max(count - offer.warming, 0)
end

return Offer
