-- A worker's turn on a queue that has no limits of its own, and only plain runs to finish and to start.

local PlainJobs = require('bullmq.plain-jobs')
local Queue = require('bullmq.queue')
local FastPath = require('fast-path.fast-path')
local planFinish = require('fast-path.finish')
local Groups = require('fast-path.groups')
local planStart = require('fast-path.start')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

local key, now = Call.key, Call.now

-- When a delayed job or a group's timer will next be due.
---@param queue Queue
---@return number
local function nextTimer(queue)
  local _, at = SortedSet.head(key('group-timers', queue.name))
  return math.min(at or math.huge, Queue.nextDelayedAt(queue) or math.huge)
end

---@param turn Turn
return FastPath.of(function(turn)
  local queue = Queue.get(turn.queue)
  assert(not turn.recovering and turn.slots + #turn.reports <= FastPath.MAX_RUNS and Queue.isUnlimited(queue))
  -- Nothing else competes for a slot: no run that is delayed, has a priority or waits for a worker.
  local timer, groups = nextTimer(queue), Groups.of(queue)
  assert(timer > now and not PlainJobs.hasPrioritized(queue) and redis.call('EXISTS', key('unplaced', queue.name)) == 0)
  assert(Writes.read('ZCARD', key('rotations', queue.name)) == math.min(groups.size, 1))
  assert(groups.size == 0 or not SortedSet.score(groups.rotation, ''))

  local finish = turn.reports[1] and planFinish(queue, groups, turn.reports)
  local start, hasMore = planStart(queue, groups, turn)

  return function()
    if finish then
      finish()
    end
    local grants = start()
    if groups.all[1] then
      Groups.save(groups)
    end
    PlainJobs.endTurn(queue, finish ~= nil, #grants < turn.slots)
    queue.markReady = queue.markReady or hasMore
    local readyIn = hasMore and 0 or timer < math.huge and timer - now or nil
    return { grants = grants, handovers = {}, processes = 0, readyIn = readyIn }
  end
end)
