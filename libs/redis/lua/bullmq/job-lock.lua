-- BullMQ's lock on an active job. BullMQ's scripts finish only a locked job, refuse to remove one,
-- and take an active job that has none for stalled.

local Text = require('storage.text')

local JobLock = {}

---@param queue Queue
---@param id string
---@return string
local function keyOf(queue, id)
  return queue.prefix .. id .. ':lock'
end

-- Takes the lock, or renews it.
---@param queue Queue
---@param id string
---@param token string
---@param ms number
function JobLock.take(queue, id, token, ms)
  Text.set(keyOf(queue, id), token, ms)
end

---@param queue Queue
---@param id string
function JobLock.release(queue, id)
  Text.delete(keyOf(queue, id))
end

---@param queue Queue
---@param id string
---@return boolean
function JobLock.isHeld(queue, id)
  return Text.get(keyOf(queue, id)) ~= nil
end

return JobLock
