-- Moves BullMQ's jobs between their states. Each function does what the BullMQ script named beside
-- it does, and differential.test.ts holds it to that.

local Queue = require('bullmq.queue')
local Call = require('storage.call')
local List = require('storage.list')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, emit, now = Values.digits, Queue.emit, Call.now

local NOW = digits(now)

local PROMOTED_A_CALL = 1000
local SCORES_A_PRIORITY = 2 ^ 32

local Jobs = {}

---@param queue Queue
---@param id string
---@return JobState|false
local function locate(queue, id)
  if List.isNearFront(queue.active, id) then
    return 'active'
  elseif redis.call('EXISTS', queue.prefix .. id) == 0 then
    return false
  end
  for _, state in ipairs({ 'delayed', 'prioritized', 'completed', 'failed', 'waiting-children' }) do
    if SortedSet.score(queue.prefix .. state, id) then
      return state
    end
  end
  -- To look through the wait list would take too long.
  return List.has(queue.active, id) and 'active' or 'wait'
end

---@param queue Queue
---@param id string
---@return JobState|false # False if there is no such job.
function Jobs.stateOf(queue, id)
  local state = queue.states[id]
  if state == nil then
    state = locate(queue, id)
    queue.states[id] = state
  end
  return state
end

-- Saves `stateOf` its commands for those of the jobs that are delayed.
---@param queue Queue
---@param ids string[]
function Jobs.findDelayed(queue, ids)
  for id in pairs(SortedSet.scores(queue.delayed, ids)) do
    queue.states[id] = 'delayed'
  end
end

-- The same for those that are in the wait list, which then also leave it at less cost.
---@param queue Queue
---@param ids string[] Those whose state is known are passed over.
function Jobs.findWaiting(queue, ids)
  local unknown = {}
  for _, id in ipairs(ids) do
    unknown[#unknown + 1] = queue.states[id] == nil and id or nil
  end
  for _, id in ipairs(List.findMany(queue.wait, unknown)) do
    queue.states[id] = 'wait'
  end
end

-- Takes a job out of the list or set of its present state, for the caller to put in its next.
---@param queue Queue
---@param id string
---@param state JobState|false
---@return JobState|false # The state that it had.
function Jobs.transfer(queue, id, state)
  local previous = Jobs.stateOf(queue, id)
  if previous == 'active' then
    List.remove(queue.active, id)
  elseif previous == 'wait' then
    List.remove(queue.wait, id)
    if queue.otherWait then
      List.remove(queue.otherWait, id)
    end
  elseif previous then
    SortedSet.remove(queue.prefix .. previous, id)
  end
  queue.states[id] = state
  return previous
end

---@param queue Queue
---@param id string
---@return number
local function priorityOf(queue, id)
  return queue.priorities[id] or tonumber(Writes.read('HGET', queue.prefix .. id, 'priority')) or 0
end

---@param queue Queue
---@param id string
---@param priority number
---@param atFront? boolean
local function pushReady(queue, id, priority, atFront)
  if priority == 0 then
    queue.states[id] = 'wait'
    List.push(queue.wait, id, atFront)
  else
    queue.states[id] = 'prioritized'
    local counter = atFront and 0 or Text.increment(queue.prefix .. 'pc') % SCORES_A_PRIORITY
    SortedSet.add(queue.prioritized, id, priority * SCORES_A_PRIORITY + counter)
  end
  queue.markReady = true
end

-- By queue and time, the last score given out.
---@type table<string, number>
local lastScores = {}

-- It passes over this call's changes, which `lastScores` has, as a range would have to look at them all.
---@param queue Queue
---@param lowest number
---@param highest number
---@return number?
local function lastStoredScore(queue, lowest, highest)
  local found =
    Writes.read('ZREVRANGEBYSCORE', queue.delayed, digits(highest), digits(lowest), 'WITHSCORES', 'LIMIT', '0', '1')
  return tonumber(found[2])
end

---@param queue Queue
---@param id string
---@param at number
local function pushDelayed(queue, id, at)
  local score = at * Queue.SCORES_A_MILLISECOND
  -- A score as high as a grouped job's has no room for the counter, and no worker need hear of it.
  if at < Queue.GROUPED_DELAY_MS then
    local slot, highest = queue.delayed .. digits(at), score + Queue.SCORES_A_MILLISECOND - 1
    local last = lastScores[slot] or lastStoredScore(queue, score, highest)
    score = last and math.min(last + 1, highest) or score
    lastScores[slot], queue.markDelayed = score, true
  end
  queue.states[id] = 'delayed'
  SortedSet.add(queue.delayed, id, score)
  emit(queue, 'delayed', id, 'delay', digits(at))
end

-- addStandardJob, addPrioritizedJob and addDelayedJob. No job may have the id.
---@param queue Queue
---@param id string
---@param name string
---@param data string JSON.
---@param priority integer
---@param timestamp number
---@param delay number
function Jobs.add(queue, id, name, data, priority, timestamp, delay)
  -- The first option marks the job as ours. Past 64 bytes, Redis would triple the hash's size.
  local options = '{"cronledger":true'
    .. (priority > 0 and ',"priority":' .. digits(priority) or '')
    .. (delay > 0 and ',"delay":' .. digits(delay) or '')
    .. '}'
  -- stylua: ignore
  Writes.add({ 'HSET', queue.prefix .. id,
    'name', name .. '', 'data', data, 'opts', options,
    'timestamp', digits(timestamp), 'delay', digits(delay), 'priority', digits(priority),
  })
  queue.added, queue.priorities[id] = queue.added + 1, priority
  emit(queue, 'added', id, 'name', name)
  if delay > 0 then
    pushDelayed(queue, id, timestamp + delay)
  else
    pushReady(queue, id, priority)
    emit(queue, 'waiting', id)
  end
end

-- promote, for a delayed job, and moveJobFromActiveToWait, which goes to the front.
---@param queue Queue
---@param id string
---@param atFront? boolean Puts a delayed job at the front too.
function Jobs.makeReady(queue, id, atFront)
  local previous = Jobs.transfer(queue, id, false)
  pushReady(queue, id, priorityOf(queue, id), previous == 'active' or atFront)
  emit(queue, 'waiting', id, 'prev', previous or 'unknown')
  if previous == 'delayed' then
    Writes.add({ 'HSET', queue.prefix .. id, 'delay', '0' })
  end
end

-- moveToDelayed and changeDelay.
---@param queue Queue
---@param id string
---@param at number
function Jobs.delay(queue, id, at)
  Jobs.transfer(queue, id, false)
  Writes.add({ 'HSET', queue.prefix .. id, 'delay', digits(at - now) })
  pushDelayed(queue, id, at)
end

---@param queue Queue
---@param id string
---@return integer?
function Jobs.delayedUntil(queue, id)
  local score = SortedSet.score(queue.delayed, id)
  return score and math.floor(score / Queue.SCORES_A_MILLISECOND)
end

-- The first part of moveToActive, though by Redis's clock and not the worker's.
---@param queue Queue
function Jobs.promoteDue(queue)
  for _, id in ipairs(SortedSet.upTo(queue.delayed, Queue.dueScore(), PROMOTED_A_CALL)) do
    queue.states[id] = 'delayed'
    Jobs.makeReady(queue, id)
  end
end

-- The priority of the job that `peek` would give first.
---@param queue Queue
---@return integer?
function Jobs.nextPriority(queue)
  if queue.ungroupedHeldUntil then
    return nil
  elseif List.peek(queue.wait, 1)[1] then
    return 0
  end
  local _, score = SortedSet.head(queue.prioritized)
  return score and math.floor(score / SCORES_A_PRIORITY)
end

-- For when a worker has found no job.
---@param queue Queue
function Jobs.resetPriorityCounter(queue)
  if Text.get(queue.prefix .. 'pc') then
    Text.delete(queue.prefix .. 'pc')
  end
end

-- Up to `count` of the jobs that are next. Those with no priority go first.
---@param queue Queue
---@param count integer
---@return string[]
function Jobs.peek(queue, count)
  if queue.ungroupedHeldUntil then
    return Values.NONE
  end
  local ids = List.peek(queue.wait, count)
  for index = 1, #ids do
    queue.states[ids[index]] = 'wait'
  end
  local prioritized = SortedSet.upTo(queue.prioritized, math.huge, count - #ids)
  for _, id in ipairs(prioritized) do
    ids[#ids + 1], queue.states[id] = id, 'prioritized'
  end
  if not ids[1] then
    Jobs.resetPriorityCounter(queue)
  end
  return ids
end

-- The rest of moveToActive, without the lock: the ledger's lease takes its place.
---@param queue Queue
---@param id string
---@param starts? integer How often the job has now been started, if the caller knows.
function Jobs.activate(queue, id, starts)
  local key = queue.prefix .. id
  local wasDelayed = Jobs.transfer(queue, id, 'active') == 'delayed' or nil
  List.push(queue.active, id)
  queue.started, queue.markReady = queue.started + 1, true
  emit(queue, 'active', id, 'prev', 'waiting')
  starts = starts or (tonumber(Writes.read('HGET', key, 'ats')) or 0) + 1
  Writes.add({ 'HSET', key, 'processedOn', NOW, 'ats', digits(starts), wasDelayed and 'delay', wasDelayed and '0' })
end

return Jobs
