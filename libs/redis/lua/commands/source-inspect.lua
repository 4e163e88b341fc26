-- Reads the settings and counts of a BullMQ queue from which jobs may be moved.
--
--   out  nothing if there is no such queue

local Source = require('bullmq.source')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Writes = require('storage.writes')

---@param input { heldKey: string }
return Source.run(function(input)
  if redis.call('EXISTS', Source.META, Call.key('id'), input.heldKey) == 0 then
    return nil
  end
  local counts = {
    held = tonumber(Hash.get(input.heldKey, 'count')) or 0,
    parents = Writes.read('ZCARD', Call.key('waiting-children')),
  }
  for _, state in ipairs({ 'wait', 'paused', 'prioritized', 'delayed', 'active' }) do
    counts[state] = Source.size(state)
  end
  return { now = Call.now, meta = Hash.all(Source.META), counts = counts }
end)
