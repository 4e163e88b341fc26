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

local Finished = {}

---@type table<Queue, table<JobState, true>>
local grown = {}

---@param queue Queue
---@param id string
local function deleteKeys(queue, id)
  local key = queue.prefix .. id
  if id:find('^run_') then
    Writes.add('DEL', key, { key .. ':logs' })
  else
    Writes.add(
      'DEL',
      key,
      { key .. ':logs', key .. ':dependencies', key .. ':processed', key .. ':failed', key .. ':unsuccessful' }
    )
  end
end

---@param queue Queue
---@param id string
---@param state 'completed'|'failed'
---@param value string What it returned, as JSON, or why it failed.
function Finished.record(queue, id, state, value)
  local field = state == 'completed' and 'returnvalue' or 'failedReason'
  Jobs.transfer(queue, id, state)
  SortedSet.add(queue.prefix .. state, id, Call.now)
  Writes.add('HSET', queue.prefix .. id, { 'atm', '1', field, value, 'finishedOn', Values.digits(Call.now) })
  emit(queue, { '*', 'event', state, 'jobId', id, field, value, 'prev', 'active' })
  if state == 'failed' then
    emit(queue, { '*', 'event', 'retries-exhausted', 'jobId', id, 'attemptsMade', '1' })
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
    deleteKeys(queue, id)
    emit(queue, { '*', 'event', 'removed', 'jobId', id, 'prev', previous })
  end
end

---@param queue Queue
---@param state JobState
local function trim(queue, state)
  local key = queue.prefix .. state
  for _, id in ipairs(SortedSet.surplus(key, JOBS_KEPT, TRIMMED_A_CALL)) do
    -- A failed child still holds its parent back, so its removal is left to BullMQ.
    if state == 'completed' or redis.call('HEXISTS', queue.prefix .. id, 'parentKey') == 0 then
      SortedSet.remove(key, id)
      deleteKeys(queue, id)
    end
  end
end

Writes.beforeCommit(function()
  for queue, states in pairs(grown) do
    for state in pairs(states) do
      trim(queue, state)
    end
    if not List.peek(queue.active, 1)[1] and not Queue.hasReadyJobs(queue) then
      emit(queue, { '*', 'event', 'drained' })
    end
  end
end)

return Finished
