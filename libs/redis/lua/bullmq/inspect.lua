-- Reads what a queue holds, for the overview and the audit.

local Queue = require('bullmq.queue')
local Call = require('storage.call')
local List = require('storage.list')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

-- About 10 ms of Redis's time.
local MAX_WALKED = 500000

-- stylua: ignore
local KEY_TYPES = {
  wait = 'list', paused = 'list', active = 'list', meta = 'hash', events = 'stream', id = 'string', pc = 'string',
  delayed = 'zset', prioritized = 'zset', completed = 'zset', failed = 'zset', marker = 'zset',
}

local Inspect = {}

-- Reads the name of one of a queue's own keys, or of the key of a job with an id like ours.
---@param name string Without the partition's prefix.
---@return string? queue, string rest, KeyType|'job' kind
function Inspect.readKeyName(name)
  local queue, rest = name:match('^queue:([^:]+):([^:]+)$')
  local kind = rest and (KEY_TYPES[rest] or (rest:find('^run_') or rest:find('%-%d+%%?p?%d*$')) and 'job')
  return kind and queue, rest, kind
end

-- The range of the delayed jobs whose grouped tasks are due.
---@return string, string
local function groupedDueScores()
  local lowest = Queue.GROUPED_DELAY_MS * Queue.SCORES_A_MILLISECOND
  return Values.digits(lowest), Values.digits(lowest + Call.now * Queue.SCORES_A_MILLISECOND)
end

---@param queue Queue
---@return { ready: integer, delayed: integer, active: integer }
function Inspect.counts(queue)
  -- With no worker to promote them, due jobs stay among the delayed.
  local due = SortedSet.count(queue.delayed, Queue.dueScore())
    + Writes.read('ZCOUNT', queue.delayed, groupedDueScores())
  local listed = List.length(queue.wait) + (queue.otherWait and List.length(queue.otherWait) or 0)
  return {
    ready = listed + SortedSet.count(queue.prioritized) + due,
    delayed = SortedSet.count(queue.delayed) - due,
    active = List.length(queue.active),
  }
end

-- How many grouped jobs are due, and the one that has waited longest.
---@param queue Queue
---@return integer, string?
function Inspect.groupedDue(queue)
  local lowest, highest = groupedDueScores()
  local count = Writes.read('ZCOUNT', queue.delayed, lowest, highest)
  return count,
    count > 0 and Writes.read('ZRANGE', queue.delayed, lowest, highest, 'BYSCORE', 'LIMIT', '0', '1')[1] or nil
end

-- The next job without a priority, and the next with one.
---@param queue Queue
---@return string[]
function Inspect.heads(queue)
  local ids = List.peek(queue.wait, 1)
  ids[#ids + 1] = SortedSet.first(queue.prioritized)
  return ids
end

---@param queue Queue
---@return string[]
function Inspect.activeJobs(queue)
  return List.peek(queue.active, List.length(queue.active))
end

-- Whether this call has spent as long on searching lists as one step should.
---@return boolean
function Inspect.isOverBudget()
  return List.walked > MAX_WALKED
end

-- Whether a job that is in no other state is missing from the wait list too. Searching the list is
-- slow, so that waits until the queue has moved on to jobs that were added after `readyAt`.
---@param queue Queue
---@param id string
---@param readyAt number
---@return boolean
function Inspect.isLost(queue, id, readyAt)
  local head = List.peek(queue.wait, 1)[1]
  local headAt = head and tonumber(Writes.read('HGET', queue.prefix .. head, 'timestamp'))
  if headAt and headAt <= readyAt or Inspect.isOverBudget() then
    return false
  end
  return not List.has(queue.wait, id) and not (queue.otherWait and List.has(queue.otherWait, id))
end

return Inspect
