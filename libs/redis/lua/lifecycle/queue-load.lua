-- A queue as TypeScript reads it; see QueueLoad in scripts/queues.ts. Its cost does not grow with the
-- number of runs or groups.

local Inspect = require('bullmq.inspect')
local Queue = require('bullmq.queue')
local Placement = require('gates.placement')
local loadOfGroups = require('lifecycle.group-load')
local Queues = require('model.queues')
local Rotation = require('model.rotation')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

local PAUSES_NAMED = 3

---@param queue string
---@return { count: integer, first: { name: string, since: number }[] }
local function longestPauses(queue)
  local key, first = Rotation.pausesOf(queue), {}
  for index, name in ipairs(SortedSet.upTo(key, math.huge, PAUSES_NAMED)) do
    first[index] = { name = name, since = SortedSet.score(key, name) }
  end
  return { count = SortedSet.count(key), first = first }
end

---@param name string
---@return table
return function(name)
  local queue = Queue.get(name)
  local counts = Inspect.counts(queue)
  local held, oldestGrouped = loadOfGroups(queue)
  local _, limitedMs = Queue.room(queue)
  local load = {
    name = name,
    waiting = counts.ready,
    held = held,
    running = counts.active,
    later = counts.delayed,
    paused = queue.paused,
    limitedUntil = queue.heldUntil or limitedMs and now + limitedMs or queue.ungroupedHeldUntil,
    concurrency = queue.concurrency,
    rateLimit = queue.rateLimit,
    perGroup = queue.perGroup,
    groups = SortedSet.count(Queues.groupsOf(name), -1),
    pausedGroups = longestPauses(name),
    unserved = {},
  }

  ---@param at? number
  local function waitsSince(at)
    load.oldest = at and at <= now and math.min(load.oldest or at, at) or load.oldest
  end

  waitsSince(oldestGrouped)
  waitsSince(Queue.nextDelayedAt(queue))
  for _, jobId in ipairs(Inspect.heads(queue)) do
    waitsSince((Task.get(name .. ':' .. jobId) or {}).readyAt)
  end
  for waitKey, run in pairs(Placement.waitKeys(name)) do
    local count, reason = SortedSet.count(Transitions.parkedKey(waitKey)), Workers.refusalOfAll(run)
    load.waiting, load.later = load.waiting + count, math.max(load.later - count, 0)
    waitsSince(run.scheduledAt)
    load.unserved[#load.unserved + 1] = reason and { needs = run.job or run.kind, reason = reason, count = count }
  end
  if queue.paused or queue.heldUntil then
    load.held = load.waiting
  elseif queue.ungroupedHeldUntil then
    load.held = held + counts.ready - Inspect.groupedDue(queue)
  end
  return load
end
