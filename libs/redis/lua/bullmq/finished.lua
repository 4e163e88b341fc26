-- Ends and removes BullMQ's jobs, as moveToFinished and removeJob do for a job that has no parent,
-- deduplication id or Job Scheduler. See foreign.lua for the others.

local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Call = require('storage.call')
local List = require('storage.list')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local emit = Queue.emit

-- For dashboards only: the ledger keeps the history.
local JOBS_KEPT = 1000
local TRIMMED_A_CALL = 1000
local EVENTS_KEPT_WHEN_FULL = '100'

local Finished = { JOBS_KEPT = JOBS_KEPT }

---@type table<Queue, table<JobState, true>>
local grown = {}

---@type table<Queue, table<string, true>>
local discarded = {}

local FLOW_KEYS = { ':dependencies', ':processed', ':failed', ':unsuccessful' }

-- Whether a job has the id of a run or of a tick.
---@param id string
---@return any
local function isOurs(id)
  return id:find('^run_') or id:find('^%-%d+$', -11)
end

-- Adds a job's keys to a DEL.
---@param command string[]
---@param queue Queue
---@param id string
---@return string[]
local function withKeysOf(command, queue, id)
  local key, size = queue.prefix .. id, #command
  command[size + 1], command[size + 2] = key, key .. ':logs'
  -- A job of ours has no children.
  if not isOurs(id) then
    for index, suffix in ipairs(FLOW_KEYS) do
      command[size + 2 + index] = key .. suffix
    end
  end
  return command
end

Finished.withKeysOf = withKeysOf

-- What dashboards show as a failed job's error.
---@param queue Queue
---@param id string
---@param text string
function Finished.setStackTrace(queue, id, text)
  Writes.add({ 'HSET', queue.prefix .. id, 'stacktrace', cjson.encode({ text }) })
end

---@param queue Queue
---@param id string
---@param state 'completed'|'failed'
---@param value string What it returned, as JSON, or why it failed.
---@param data? string JSON, to replace its own.
function Finished.record(queue, id, state, value, data)
  local field = state == 'completed' and 'returnvalue' or 'failedReason'
  Jobs.transfer(queue, id, state)
  SortedSet.add(queue.prefix .. state, id, Call.now)
  -- stylua: ignore
  Writes.add({ 'HSET', queue.prefix .. id,
    'atm', '1', field, value, 'finishedOn', Values.digits(Call.now), data and 'data', data,
  })
  emit(queue, state, id, field, value, 'prev', 'active')
  if state == 'failed' then
    emit(queue, 'retries-exhausted', id, 'attemptsMade', '1')
  end
  grown[queue] = grown[queue] or {}
  grown[queue][state] = true
end

-- Does nothing if there is no such job.
---@param queue Queue
---@param id string
function Finished.remove(queue, id)
  local previous = Jobs.transfer(queue, id, false)
  if previous then
    Writes.add(withKeysOf({ 'DEL' }, queue, id))
    emit(queue, 'removed', id, 'prev', previous)
  end
end

-- Drops a job of ours at the end of the call, as trimming would, if it is finished by then.
---@param queue Queue
---@param id string
function Finished.discard(queue, id)
  local ids = discarded[queue] or {}
  discarded[queue], ids[id] = ids, true
end

-- Gives up what a queue keeps only for dashboards: our finished jobs, and all but the last events.
---@param queue Queue
function Finished.shed(queue)
  for _, state in ipairs({ 'completed', 'failed' }) do
    for _, id in ipairs(SortedSet.upTo(queue.prefix .. state, math.huge, TRIMMED_A_CALL)) do
      if isOurs(id) then
        Finished.discard(queue, id)
      end
    end
  end
  Writes.expect(queue.events, 'stream')
  Writes.add({ 'XTRIM', queue.events, 'MAXLEN', '~', EVENTS_KEPT_WHEN_FULL })
end

---@param queue Queue
---@param state JobState
local function trim(queue, state)
  local key, command, pending = queue.prefix .. state, { 'DEL' }, discarded[queue] or {}
  for _, id in ipairs(SortedSet.surplus(key, JOBS_KEPT, TRIMMED_A_CALL)) do
    -- A failed child still holds its parent back, so its removal is left to BullMQ.
    if state == 'completed' or Writes.read('HEXISTS', queue.prefix .. id, 'parentKey') == 0 then
      SortedSet.remove(key, id)
      withKeysOf(command, queue, id)
      pending[id] = nil
    end
  end
  if command[2] then
    Writes.add(command)
  end
end

---@param queue Queue
---@param state JobState
local function dropDiscarded(queue, state)
  local key, pending = queue.prefix .. state, discarded[queue]
  for id in pairs(SortedSet.scores(key, Values.keys(pending))) do
    SortedSet.remove(key, id)
    Writes.add(withKeysOf({ 'DEL' }, queue, id))
    pending[id] = nil
  end
end

Writes.beforeCommit(function()
  for queue, states in pairs(grown) do
    for state in pairs(states) do
      trim(queue, state)
    end
    if not List.peek(queue.active, 1)[1] and not Queue.hasReadyJobs(queue) then
      Writes.add({ 'XADD', queue.events, '*', 'event', 'drained' })
    end
  end
  for queue in pairs(discarded) do
    dropDiscarded(queue, 'completed')
    dropDiscarded(queue, 'failed')
  end
end)

return Finished
