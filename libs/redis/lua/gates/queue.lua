-- A run waits while its queue is paused, held or at its rate limit. A worker then takes nothing from
-- the queue, so this gate has nothing to park, and only says why.

local Queue = require('bullmq.queue')
local Call = require('storage.call')

---@type Gate
return {
  whyHeld = function(run)
    local queue = Queue.get(run.queue)
    local _, limitedMs = Queue.room(queue)
    if queue.paused then
      return { reason = 'QueuePaused', scope = 'queue', limit = 'paused' }
    elseif queue.heldUntil then
      return { reason = 'RateLimited', scope = 'queue', limit = 'hold', endsAt = queue.heldUntil }
    elseif limitedMs then
      local max, duration = queue.rateLimit.max, queue.rateLimit.duration
      local endsAt = Call.now + limitedMs
      return {
        reason = 'RateLimited',
        scope = 'queue',
        limit = 'rateLimit',
        max = max,
        duration = duration,
        endsAt = endsAt,
      }
    elseif queue.ungroupedHeldUntil and not run.group then
      return { reason = 'RateLimited', scope = 'group', limit = 'hold', endsAt = queue.ungroupedHeldUntil }
    end
  end,
}
