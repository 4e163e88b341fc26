-- Jobs that a plain BullMQ Queue, FlowProducer or Job Scheduler added. Such a job may have a parent
-- to release, or options of its own, so BullMQ's own script finishes it: it is handed over to the
-- worker under an ordinary BullMQ lock. If that worker dies, the job stalls and is handed over again.

local Writes = require('storage.writes')

---@class ForeignJob
---@field name string
---@field data string JSON.
---@field options string JSON.
---@field run? string The run that was made of it.
---@field failing boolean Whether BullMQ has decided to fail it, as for a child's failure.

local Foreign = {}

-- Nothing for a job of ours, or one that is gone.
---@param queue Queue
---@param id string
---@return ForeignJob?
function Foreign.read(queue, id)
  local name, data, options, run, failure =
    unpack(Writes.read('HMGET', queue.prefix .. id, 'name', 'data', 'opts', 'cronledger', 'defa'))
  if not name or options and options:find('"cronledger":true', 1, true) then
    return nil
  end
  data = data ~= '' and data or '{}'
  return { name = name, data = data, options = options or '{}', run = run or nil, failing = failure ~= false }
end

---@param value any
---@param least number
---@return number?
local function atLeast(value, least)
  return type(value) == 'number' and value >= least and value < 2 ^ 31 and value or nil
end

-- What a job's options ask of its retries. A back-off of a custom type is a function of a Worker's own.
---@param job ForeignJob
---@return { attempts?: integer, delayMs?: number, doubles?: boolean, jitter?: number }
function Foreign.retriesOf(job)
  local readable, options = pcall(cjson.decode, job.options)
  if not readable or type(options) ~= 'table' then
    return {}
  end
  local backoff = type(options.backoff) == 'table' and options.backoff or { type = 'fixed', delay = options.backoff }
  local doubles = backoff.type == 'exponential'
  -- A Queue writes 0 where no number was given.
  local attempts = atLeast(options.attempts, 1)
  return {
    attempts = attempts and math.ceil(attempts),
    delayMs = (doubles or backoff.type == 'fixed') and atLeast(backoff.delay, 0) or nil,
    doubles = doubles,
    jitter = atLeast(backoff.jitter, 0) and math.min(backoff.jitter, 1),
  }
end

-- The mark is on the job, so that it outlasts the run's history.
---@param queue Queue
---@param id string
---@param run string
function Foreign.markAdopted(queue, id, run)
  Writes.add({ 'HSET', queue.prefix .. id, 'cronledger', run })
end

-- Whether more than the job's own keys must change when it goes.
---@param queue Queue
---@param id string
---@return boolean
function Foreign.isLinked(queue, id)
  local links = Writes.read('HMGET', queue.prefix .. id, 'parentKey', 'deid', 'rjk')
  return (links[1] or links[2] or links[3]) ~= false
end

-- The job's fields and values, for BullMQ's Worker.
---@param queue Queue
---@param id string
---@return string[]
function Foreign.fields(queue, id)
  return Writes.read('HGETALL', queue.prefix .. id)
end

return Foreign
