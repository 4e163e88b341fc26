-- Says when there is next something to do, for a caller that moves the clock itself.
--
--   in   nothing
--   out  { queues (those with a job that is ready), relay (whether an outbox waits), produceAt?, sweepAt?, readyAt? }

local Queue = require('bullmq.queue')
local Dispatch = require('lifecycle.dispatch')
local DueWork = require('lifecycle.due-work')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Relay = require('model.relay')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Task = require('model.task')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

return Script.run(function()
  local queues, readyAt = {}, nil
  -- Not from the delayed jobs, among which a parked one would seem to be due each hour.
  local open = Indexes.all.open
  for _, run in ipairs(Run.allListedIn(open, SortedSet.upTo(open, math.huge, SortedSet.ALL))) do
    for _, task in ipairs(Task.allOf(run)) do
      local at = task.readyAt
      readyAt = at and at > Call.now and math.min(readyAt or at, at) or readyAt
    end
  end
  for _, name in ipairs(SortedSet.upTo(Queues.NAMES, math.huge, SortedSet.ALL)) do
    local queue = Queue.get(name)
    local at, hasRoom = Dispatch.readyAt(queue)
    if hasRoom and math.min(at or math.huge, Queue.nextDelayedAt(queue) or math.huge) <= Call.now then
      queues[#queues + 1] = name
    elseif at then
      readyAt = math.min(readyAt or at, at)
    end
  end
  return {
    queues = queues,
    relay = Relay.due()[1] ~= nil,
    readyAt = readyAt,
    produceAt = SortedSet.lowestScore(Schedule.DUE),
    sweepAt = DueWork.nextAt(),
  }
end)
