-- A BullMQ queue: its keys, its settings, its events, and the marker that wakes its workers.

local Call = require('storage.call')
local Hash = require('storage.hash')
local List = require('storage.list')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')
local Values = require('storage.values')
local Writes = require('storage.writes')

local DEFAULT_MAX_EVENTS = '10000'

local JOB_COLLECTIONS =
  { 'completed', 'failed', 'wait', 'active', 'delayed', 'prioritized', 'paused', 'waiting-children' }

---@alias JobState 'wait'|'prioritized'|'delayed'|'active'|'completed'|'failed'|'waiting-children'

---@class Queue
---@field name string
---@field prefix string What its keys begin with. A job's key is this and the job's id.
---@field wait string The list that jobs are added to.
---@field otherWait? string A second list that may hold some, while BullMQ 5 has it paused.
---@field active string
---@field delayed string
---@field prioritized string
---@field events string
---@field paused boolean
---@field concurrency? number
---@field rateLimit? { max: number, duration: number }
---@field maxEvents? string
---@field states table<string, JobState|false> Where jobs are, as far as this call has had to know.
---@field priorities table<string, number>
---@field added integer How many jobs this call has added.
---@field started integer How many it has made active.
---@field emitted? boolean
---@field markReady? boolean Whether to wake a worker now.
---@field markDelayed? boolean Whether to tell a worker when the next delayed job is due.

local Queue = {}

-- BullMQ keeps a counter in the low 12 bits of a delayed job's score.
Queue.SCORES_A_MILLISECOND = 4096

---@type table<string, Queue>
local queues = {}

---@param name string
---@return Queue
function Queue.get(name)
  if queues[name] then
    return queues[name]
  end
  local prefix = Call.key('queue', name, '')
  local meta = Writes.read('HMGET', prefix .. 'meta', 'paused', 'concurrency', 'max', 'duration', 'opts.maxLenEvents')
  -- BullMQ 5 pauses by renaming `wait` to `paused`, and resumes by renaming that over `wait`.
  local renamed = meta[1] and redis.call('EXISTS', prefix .. 'paused') == 1
  local max, duration = tonumber(meta[3]), tonumber(meta[4])
  queues[name] = {
    name = name,
    prefix = prefix,
    wait = prefix .. (renamed and 'paused' or 'wait'),
    otherWait = renamed and prefix .. 'wait' or nil,
    active = prefix .. 'active',
    delayed = prefix .. 'delayed',
    prioritized = prefix .. 'prioritized',
    events = prefix .. 'events',
    paused = meta[1] ~= false,
    concurrency = tonumber(meta[2]),
    rateLimit = max and duration and { max = max, duration = math.floor(math.abs(duration)) },
    maxEvents = meta[5] and meta[5]:match('^%d+$') or nil,
    states = {},
    priorities = {},
    added = 0,
    started = 0,
  }
  return queues[name]
end

-- Adds an event for a job, with up to two more fields.
---@param queue Queue
---@param event string
---@param id string
---@param field? string
---@param value? string
---@param field2? string
---@param value2? string
function Queue.emit(queue, event, id, field, value, field2, value2)
  queue.emitted = true
  Writes.add({ 'XADD', queue.events, '*', 'event', event, 'jobId', id, field, value, field2, value2 })
end

---@param queue Queue
---@return boolean
function Queue.hasReadyJobs(queue)
  return (List.peek(queue.wait, 1)[1] or SortedSet.first(queue.prioritized)) ~= nil
end

---@param queue Queue
---@return integer?
function Queue.nextDelayedAt(queue)
  local score = SortedSet.lowestScore(queue.delayed)
  return score and math.floor(score / Queue.SCORES_A_MILLISECOND)
end

-- The highest score of a delayed job that is due.
---@return number
function Queue.dueScore()
  return (Call.now + 1) * Queue.SCORES_A_MILLISECOND - 1
end

-- How many more jobs the queue's pause and concurrency let start.
---@param queue Queue
---@return number
local function freeSlots(queue)
  return queue.paused and 0 or queue.concurrency and queue.concurrency - List.length(queue.active) or math.huge
end

-- The rate limit's window, if one is open.
---@param queue Queue
---@return integer? leftMs, number? starts
local function windowOf(queue)
  local limiter = queue.prefix .. 'limiter'
  local leftMs = redis.call('PTTL', limiter)
  local starts = leftMs >= 0 and tonumber((Text.get(limiter) or ''):match('^%d+$'))
  -- One that outlasts the duration was opened before the clock was set back, unless Queue.rateLimit set it.
  if starts and (leftMs <= queue.rateLimit.duration or starts > 2 ^ 52) then
    return leftMs, starts
  end
end

-- How many more jobs may start now, and if the rate limit allows none, in how many milliseconds.
---@param queue Queue
---@return number, integer?
function Queue.room(queue)
  if not queue.rateLimit then
    return math.max(freeSlots(queue), 0)
  end
  local leftMs, starts = windowOf(queue)
  local left = queue.rateLimit.max - (starts or 0) - queue.started
  if left <= 0 then
    return 0, leftMs and leftMs + 1 or queue.rateLimit.duration
  end
  return math.max(math.min(freeSlots(queue), left), 0)
end

---@param queue Queue
---@param concurrency? number Nothing removes the limit.
function Queue.setConcurrency(queue, concurrency)
  queue.concurrency, queue.markReady = concurrency, true
  Hash.set(queue.prefix .. 'meta', 'concurrency', concurrency and Values.digits(concurrency))
end

-- Deletes the keys of a queue that holds no job, but for what someone has set on it.
---@param queue Queue
---@return boolean # Whether it was empty.
function Queue.deleteIfEmpty(queue)
  local prefix = queue.prefix
  for _, name in ipairs(JOB_COLLECTIONS) do
    if redis.call('EXISTS', prefix .. name) == 1 then
      return false
    end
  end
  local command, meta = { 'DEL', queue.events, prefix .. 'marker', prefix .. 'pc' }, Hash.all(prefix .. 'meta')
  -- A plain Queue has been here, and the ids that it gives its jobs must never repeat.
  if not meta.version then
    command[#command + 1] = prefix .. 'id'
  end
  if meta['opts.maxLenEvents'] == DEFAULT_MAX_EVENTS then
    meta['opts.maxLenEvents'] = nil
  end
  if not next(meta) then
    command[#command + 1] = prefix .. 'meta'
  end
  Writes.add(command)
  return true
end

---@param queue Queue
local function countAgainstRateLimit(queue)
  local limiter = queue.prefix .. 'limiter'
  if windowOf(queue) then
    Writes.add({ 'INCRBY', limiter, Values.digits(queue.started) })
  elseif queue.rateLimit.duration > 0 then
    Text.set(limiter, Values.digits(queue.started), queue.rateLimit.duration)
  end
end

---@param queue Queue
local function flush(queue)
  if queue.added > 0 then
    Text.increment(queue.prefix .. 'id', queue.added)
  end
  if queue.started > 0 and queue.rateLimit then
    countAgainstRateLimit(queue)
  end
  if queue.markReady and (queue.started > 0 or freeSlots(queue) > 0) then
    SortedSet.add(queue.prefix .. 'marker', '0', 0)
  end
  local delayedAt = queue.markDelayed and Queue.nextDelayedAt(queue)
  if delayedAt then
    SortedSet.add(queue.prefix .. 'marker', '1', delayedAt)
  end
  if queue.emitted then
    if not queue.maxEvents then
      Hash.set(queue.prefix .. 'meta', 'opts.maxLenEvents', DEFAULT_MAX_EVENTS)
    end
    Writes.expect(queue.events, 'stream')
    Writes.add({ 'XTRIM', queue.events, 'MAXLEN', '~', queue.maxEvents or DEFAULT_MAX_EVENTS })
  end
end

Writes.beforeCommit(function()
  for _, queue in pairs(queues) do
    flush(queue)
  end
end)

return Queue
