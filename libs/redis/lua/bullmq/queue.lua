-- A BullMQ queue: its keys, its settings, its events, and the marker that wakes its workers.

local Call = require('storage.call')
local Hash = require('storage.hash')
local List = require('storage.list')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')
local Values = require('storage.values')
local Writes = require('storage.writes')

local DEFAULT_MAX_EVENTS = '10000'

-- Our own settings are fields of BullMQ's `meta`, beside its limits.
local PER_GROUP, HELD_UNTIL, UNGROUPED_HELD_UNTIL =
  'cronledger.perGroup', 'cronledger.heldUntil', 'cronledger.ungroupedHeldUntil'
local WINDOW = 'cronledger.window'

local JOB_COLLECTIONS =
  { 'completed', 'failed', 'wait', 'active', 'delayed', 'prioritized', 'paused', 'waiting-children' }

---@alias JobState 'wait'|'prioritized'|'delayed'|'active'|'completed'|'failed'|'waiting-children'

---@class GroupLimits
---@field concurrency? integer
---@field max? integer How many attempts may start in any `duration`.
---@field duration? number
---@field ordered? 0|1
---@field weight? integer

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
---@field perGroup? GroupLimits
---@field heldUntil? number Nothing starts before then. Absent once that is past.
---@field ungroupedHeldUntil? number The same for the runs that have no group.
---@field maxEvents? string
---@field states table<string, JobState|false> Where jobs are, as far as this call has had to know.
---@field priorities table<string, number>
---@field added integer How many jobs this call has added.
---@field started integer How many it has made active.
---@field emitted? boolean
---@field markReady? boolean Whether to wake a worker now.
---@field markDelayed? boolean Whether to tell a worker when the next delayed job is due.
---@field markAt? number Another time to tell a worker of.

local Queue = {}

-- BullMQ keeps a counter in the low 12 bits of a delayed job's score.
Queue.SCORES_A_MILLISECOND = 4096

-- The job of a grouped task is delayed by 400 years from when it is due, which keeps the date and
-- the time of day. So no worker is ever given it, and its score still says whether it is waiting.
Queue.GROUPED_DELAY_MS = 146097 * 24 * 3600 * 1000

Queue.GROUP_LIMITS = { 'concurrency', 'max', 'duration', 'ordered', 'weight' }

---@type table<string, Queue>
local queues = {}

---@param text string As in `concurrency=2 ordered=1`.
---@return GroupLimits
local function decodeGroupLimits(text)
  local limits = {}
  for name, value in text:gmatch('(%a+)=(%d+)') do
    limits[name] = tonumber(value)
  end
  limits.max = limits.duration and limits.max
  return limits
end

---@param stored string|false
---@return number?
local function timeAhead(stored)
  local at = stored and tonumber(stored)
  return at and at > Call.now and at or nil
end

---@param name string
---@return Queue
function Queue.get(name)
  if queues[name] then
    return queues[name]
  end
  local prefix = Call.key('queue', name, '')
  -- stylua: ignore
  local meta = Writes.read('HMGET', prefix .. 'meta',
    'paused', 'concurrency', 'max', 'duration', 'opts.maxLenEvents', PER_GROUP, HELD_UNTIL, UNGROUPED_HELD_UNTIL
  )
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
    perGroup = meta[6] and decodeGroupLimits(meta[6]) or nil,
    heldUntil = timeAhead(meta[7]),
    ungroupedHeldUntil = timeAhead(meta[8]),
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
  local at = score and math.floor(score / Queue.SCORES_A_MILLISECOND)
  return at and at < Queue.GROUPED_DELAY_MS and at or nil
end

-- The highest score of a delayed job that is due.
---@return number
function Queue.dueScore()
  return (Call.now + 1) * Queue.SCORES_A_MILLISECOND - 1
end

-- Whether nothing that is set on the queue as a whole can keep a job from starting.
---@param queue Queue
---@return boolean
function Queue.isUnlimited(queue)
  return not (queue.paused or queue.concurrency or queue.rateLimit or queue.heldUntil or queue.ungroupedHeldUntil)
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
  if Call.hasOwnClock then
    local endsAt, starts = (Hash.get(queue.prefix .. 'meta', WINDOW) or ''):match('^(%d+) (%d+)$')
    local leftMs = (tonumber(endsAt) or 0) - Call.now - 1
    local isOpen = leftMs >= 0 and leftMs < queue.rateLimit.duration
    return isOpen and leftMs or nil, isOpen and tonumber(starts) or nil
  end
  local limiter = queue.prefix .. 'limiter'
  local leftMs = redis.call('PTTL', limiter)
  local starts = leftMs >= 0 and tonumber((Text.get(limiter) or ''):match('^%d+$'))
  -- One that outlasts the duration was opened before the clock was set back, unless Queue.rateLimit set it.
  if starts and (leftMs <= queue.rateLimit.duration or starts > 2 ^ 52) then
    return leftMs, starts
  end
end

-- How many more jobs may start now, and if a hold or the rate limit allows none, in how many milliseconds.
---@param queue Queue
---@return number, integer?
function Queue.room(queue)
  if queue.heldUntil then
    return 0, queue.heldUntil - Call.now
  elseif not queue.rateLimit then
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

-- As BullMQ 6 does it. Not for resuming a queue that has an `otherWait`.
---@param queue Queue
---@param paused boolean
function Queue.setPaused(queue, paused)
  if queue.paused ~= paused then
    queue.paused, queue.emitted = paused, true
    Hash.set(queue.prefix .. 'meta', 'paused', paused and '1' or nil)
    Writes.add({ 'XADD', queue.events, '*', 'event', paused and 'paused' or 'resumed' })
    if paused then
      Writes.add({ 'DEL', queue.prefix .. 'marker' })
    end
  end
end

---@param queue Queue
---@param changes table<string, number|false> False removes a limit.
function Queue.setGroupLimits(queue, changes)
  local settings, before = {}, queue.perGroup or Values.NONE
  for _, name in ipairs(Queue.GROUP_LIMITS) do
    local value = changes[name] or changes[name] == nil and before[name]
    settings[#settings + 1] = value and name .. '=' .. Values.digits(value) or nil
  end
  local text = settings[1] and table.concat(settings, ' ')
  queue.perGroup = text and decodeGroupLimits(text)
  Hash.set(queue.prefix .. 'meta', PER_GROUP, text)
end

-- Lets nothing start until a time, or nothing that has no group. It never shortens a hold.
---@param queue Queue
---@param at number
---@param onlyUngrouped? boolean
function Queue.hold(queue, at, onlyUngrouped)
  local name = onlyUngrouped and 'ungroupedHeldUntil' or 'heldUntil'
  if at > (queue[name] or Call.now) then
    queue[name], queue.markAt = at, at
    Hash.set(queue.prefix .. 'meta', onlyUngrouped and UNGROUPED_HELD_UNTIL or HELD_UNTIL, Values.digits(at))
  end
end

---@param queue Queue
function Queue.endHolds(queue)
  queue.heldUntil, queue.ungroupedHeldUntil = nil, nil
  Hash.set(queue.prefix .. 'meta', HELD_UNTIL, nil)
  Hash.set(queue.prefix .. 'meta', UNGROUPED_HELD_UNTIL, nil)
end

-- When the last of its holds ends. Once they all have, this removes them.
---@param queue Queue
---@return number?
function Queue.expireHolds(queue)
  if queue.heldUntil or queue.ungroupedHeldUntil then
    return math.max(queue.heldUntil or 0, queue.ungroupedHeldUntil or 0)
  end
  Queue.endHolds(queue)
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
  meta[WINDOW] = queue.rateLimit and meta[WINDOW]
  if not next(meta) then
    command[#command + 1] = prefix .. 'meta'
  end
  Writes.add(command)
  return true
end

---@param queue Queue
local function countAgainstRateLimit(queue)
  local limiter, leftMs, starts = queue.prefix .. 'limiter', windowOf(queue)
  if Call.hasOwnClock then
    local endsAt = Call.now + (leftMs and leftMs + 1 or queue.rateLimit.duration)
    Hash.set(queue.prefix .. 'meta', WINDOW, string.format('%d %d', endsAt, (starts or 0) + queue.started))
  elseif leftMs then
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
  local delayedAt = queue.markDelayed and Queue.nextDelayedAt(queue) or queue.markAt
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
