-- Pauses or resumes a queue, and lists it for as long as it has settings. Resuming also ends its holds.
--
--   in   queue, paused? (absent after BullMQ has changed its limits)
--   out  whether it is done. If not, BullMQ must resume it, to put back the list that BullMQ 5 renamed.

local Queue = require('bullmq.queue')
local Queues = require('model.queues')
local Script = require('storage.script')

---@param input { queue: string, paused?: boolean }
return Script.run(function(input)
  local queue = Queue.get(input.queue)
  if input.paused == false then
    Queue.endHolds(queue)
  end
  if input.paused == false and queue.otherWait then
    return false
  elseif input.paused ~= nil then
    Queue.setPaused(queue, input.paused)
  end
  -- Also for a looser limit, or for what BullMQ's resume cannot see.
  queue.markReady, queue.markDelayed = not queue.paused, not queue.paused
  Queues.noteSettingsChanged(queue.name)
  return true
end)
