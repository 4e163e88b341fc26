-- The queues in use. A finished job is kept no longer than its run, and a queue no longer than its jobs
-- and its settings.

local Finished = require('bullmq.finished')
local Queue = require('bullmq.queue')
local TaskId = require('model.task-id')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

-- Time for whoever listens to a queue's events to read the last of them.
local LINGER_MS = 3000

local Queues = {
  -- By when each was last used.
  NAMES = Call.key('queues'),
  -- By when to look whether each is empty.
  EMPTYING = Call.key('queues', 'emptying'),
}

-- A queue's groups, largest backlog first.
---@param name string
---@return string
function Queues.groupsOf(name)
  return Call.key('group-sizes', name)
end

---@param name string
function Queues.noteUsed(name)
  SortedSet.add(Queues.NAMES, name, now)
end

---@param name string
function Queues.noteMayBeEmpty(name)
  SortedSet.add(Queues.EMPTYING, name, now + LINGER_MS)
end

-- Whether it is paused or has a limit, or has a group, which in an empty queue must have one of those.
---@param name string
---@return boolean
function Queues.hasSettings(name)
  local queue = Queue.get(name)
  return queue.paused
    or (queue.concurrency or queue.rateLimit or queue.perGroup) ~= nil
    or SortedSet.count(Queues.groupsOf(name)) > 0
end

-- Lists it, until it is found to have neither jobs nor settings.
---@param name string
function Queues.noteSettingsChanged(name)
  if Queues.hasSettings(name) then
    Queues.noteUsed(name)
  end
  Queues.noteMayBeEmpty(name)
end

-- For a run that is leaving history.
---@param run Run
function Queues.discardJobsOf(run)
  if run.attempts > 0 then
    local queue = Queue.get(run.queue)
    Finished.discard(queue, TaskId.jobIdFor(run))
    if run.otherJobs then
      for jobId in pairs(run.otherJobs) do
        Finished.discard(queue, jobId)
      end
    end
  end
  Queues.noteMayBeEmpty(run.queue)
end

-- Deletes the keys of up to `limit` queues that have been left empty. One that is held waits for that to end.
---@param limit integer
---@return string[] # Their names.
function Queues.dropEmpty(limit)
  local dropped = {}
  for _, name in ipairs(SortedSet.upTo(Queues.EMPTYING, now, limit)) do
    SortedSet.remove(Queues.EMPTYING, name)
    local queue = Queue.get(name)
    local heldUntil = Queue.expireHolds(queue)
    if heldUntil then
      SortedSet.add(Queues.EMPTYING, name, heldUntil)
    elseif Queue.deleteIfEmpty(queue) then
      if not Queues.hasSettings(name) then
        SortedSet.remove(Queues.NAMES, name)
      end
      dropped[#dropped + 1] = name
    end
  end
  return dropped
end

return Queues
