-- A hold keeps the runs of a group or a queue from starting until a time. Only a resume ends it sooner.

local Queue = require('bullmq.queue')
local Group = require('model.group')
local Queues = require('model.queues')
-- It places a held group, and deletes it in time, when the call ends.
local _ = require('model.rotation')
local Waits = require('model.waits')
local Call = require('storage.call')

local Holds = {}

-- Makes the hold that a run's RetryAfter asks for, if any.
---@param queue string
---@param groupName? string
---@param wait Wait
function Holds.add(queue, groupName, wait)
  local at = Waits.endOf(wait)
  if not wait.hold or at <= Call.now then
    return
  elseif wait.hold == 'group' and groupName then
    local group = Group.edit(queue, groupName)
    group.heldUntil = math.max(group.heldUntil or at, at)
  else
    Queue.hold(Queue.get(queue), at, wait.hold == 'group')
    -- So that the sweep removes it once it has ended.
    Queues.noteMayBeEmpty(queue)
  end
end

return Holds
