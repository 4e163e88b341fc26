-- What jobs.lua and finished.lua do, for the fast path: to many jobs at once, which are all ours and
-- have no priority. Only the list of active jobs can be read back.

local Finished = require('bullmq.finished')
local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local List = require('storage.list')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now, read, write = Values.digits, Call.now, Writes.read, Writes.add

local NOW, GROUPED_DELAY, GROUPED_UNTIL = digits(now), digits(Queue.GROUPED_DELAY_MS), now + Queue.GROUPED_DELAY_MS
local OPTIONS, GROUPED_OPTIONS = '{"cronledger":true}', '{"cronledger":true,"delay":' .. GROUPED_DELAY .. '}'

local PlainJobs = {}

---@param queue Queue
---@param requests RunRequest[]
---@param data string[] For each.
function PlainJobs.add(queue, requests, data)
  local prefix, events, groupedUntil = queue.prefix, queue.events, digits(GROUPED_UNTIL)
  Writes.addEach(#requests, function(index)
    local request = requests[index]
    -- stylua: ignore
    return 'HSET', prefix .. request.id,
      'name', request.job, 'data', data[index], 'opts', request.group and GROUPED_OPTIONS or OPTIONS,
      'timestamp', NOW, 'delay', request.group and GROUPED_DELAY or '0', 'priority', '0'
  end, function(index)
    return 'XADD', events, '*', 'event', 'added', 'jobId', requests[index].id, 'name', requests[index].job
  end, function(index)
    if requests[index].group then
      return 'XADD', events, '*', 'event', 'delayed', 'jobId', requests[index].id, 'delay', groupedUntil
    end
    return 'XADD', events, '*', 'event', 'waiting', 'jobId', requests[index].id
  end)

  local waiting, delayed = {}, {}
  for index = 1, #requests do
    local list = requests[index].group and delayed or waiting
    list[#list + 1] = requests[index].id
  end
  if waiting[1] then
    Writes.expect(queue.wait, 'list')
    queue.markReady = true
  end
  Bulk.send('LPUSH', queue.wait, waiting)
  Bulk.sendPairs('ZADD', queue.delayed, digits(GROUPED_UNTIL * Queue.SCORES_A_MILLISECOND), delayed)
  queue.added, queue.emitted = queue.added + #requests, true
end

---@param queue Queue
---@return boolean
function PlainJobs.hasPrioritized(queue)
  return read('ZCARD', queue.prioritized) > 0
end

---@type boolean
local hasWaiting

-- The jobs that are next in the wait list.
---@param queue Queue
---@param count integer
---@return string[]
function PlainJobs.peek(queue, count)
  local page, ids = read('LRANGE', queue.wait, digits(-count), '-1'), {}
  for index = 1, #page do
    ids[index] = page[#page + 1 - index]
  end
  hasWaiting = #page == count
  return ids
end

---@param queue Queue
---@param ids string[]
---@return boolean
function PlainJobs.areDelayed(queue, ids)
  local scores = Writes.readMany('ZMSCORE', queue.delayed, ids)
  for index = 1, #ids do
    if not scores[index] then
      return false
    end
  end
  return true
end

---@param queue Queue
---@param ids string[]
---@return boolean
function PlainJobs.areActive(queue, ids)
  for index = 1, #ids do
    if not List.has(queue.active, ids[index]) then
      return false
    end
  end
  return true
end

---@param queue Queue
---@param ids string[] Either delayed, or the next in the wait list.
---@param wereDelayed boolean
function PlainJobs.activate(queue, ids, wereDelayed)
  if not ids[1] then
    return
  elseif wereDelayed then
    Bulk.send('ZREM', queue.delayed, ids)
  else
    write({ 'LTRIM', queue.wait, '0', digits(-#ids - 1) })
  end
  local prefix, events = queue.prefix, queue.events
  for index = 1, #ids do
    List.push(queue.active, ids[index])
  end
  Writes.addEach(#ids, function(index)
    return 'XADD', events, '*', 'event', 'active', 'jobId', ids[index], 'prev', 'waiting'
  end, function(index)
    if wereDelayed then
      return 'HSET', prefix .. ids[index], 'processedOn', NOW, 'ats', '1', 'delay', '0'
    end
    return 'HSET', prefix .. ids[index], 'processedOn', NOW, 'ats', '1'
  end)
  queue.started, queue.emitted, queue.markReady = #ids, true, true
end

-- Only reads. The function that it returns is given the jobs whose runs have left history, to drop them.
---@param queue Queue
---@param ids string[] Active.
---@param runIds string[] For each.
---@return fun(trimmed: string[][])
function PlainJobs.planCompletion(queue, ids, runIds)
  local prefix, events, completed = queue.prefix, queue.events, queue.prefix .. 'completed'
  local oldest = Bulk.surplus(completed, #ids, Finished.JOBS_KEPT)
  assert(not oldest[1] or tonumber(read('ZSCORE', completed, oldest[#oldest])) < now)

  return function(trimmed)
    local values = {}
    for index = 1, #ids do
      values[index] = '{"id":' .. cjson.encode(runIds[index]) .. ',"state":"succeeded"}'
      List.remove(queue.active, ids[index])
    end
    Writes.addEach(#ids, function(index)
      return 'HSET', prefix .. ids[index], 'atm', '1', 'returnvalue', values[index], 'finishedOn', NOW
    end, function(index)
      -- stylua: ignore
      return 'XADD', events, '*',
        'event', 'completed', 'jobId', ids[index], 'returnvalue', values[index], 'prev', 'active'
    end)
    Bulk.sendPairs('ZADD', completed, NOW, ids)
    Bulk.send('ZREM', completed, oldest)
    local deletion, isGone = { 'DEL' }, {}
    for _, id in ipairs(oldest) do
      Finished.withKeysOf(deletion, queue, id)
      isGone[id] = true
    end
    if oldest[1] then
      write(deletion)
    end
    for _, jobIds in ipairs(trimmed) do
      for _, id in ipairs(jobIds) do
        if not isGone[id] then
          Finished.discard(queue, id)
        end
      end
    end
    queue.emitted = true
  end
end

---@param queue Queue
---@param hasFinished boolean Whether the turn has finished a job.
---@param hasRunOut boolean Whether it has found fewer jobs than it wanted.
function PlainJobs.endTurn(queue, hasFinished, hasRunOut)
  if hasRunOut then
    Jobs.resetPriorityCounter(queue)
  end
  if hasFinished and not hasWaiting and not List.peek(queue.active, 1)[1] then
    write({ 'XADD', queue.events, '*', 'event', 'drained' })
  end
end

return PlainJobs
