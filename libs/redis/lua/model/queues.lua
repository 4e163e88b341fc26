-- The queues in use. A finished job is kept no longer than its run, and a queue no longer than its jobs.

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

---@param name string
function Queues.noteUsed(name)
  SortedSet.add(Queues.NAMES, name, now)
end

---@param name string
function Queues.noteMayBeEmpty(name)
  SortedSet.add(Queues.EMPTYING, name, now + LINGER_MS)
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

-- Deletes the keys of up to `limit` queues that have been left empty.
---@param limit integer
---@return string[] # Their names.
function Queues.dropEmpty(limit)
  local dropped = {}
  for _, name in ipairs(SortedSet.upTo(Queues.EMPTYING, now, limit)) do
    SortedSet.remove(Queues.EMPTYING, name)
    if Queue.deleteIfEmpty(Queue.get(name)) then
      SortedSet.remove(Queues.NAMES, name)
      dropped[#dropped + 1] = name
    end
  end
  return dropped
end

return Queues
