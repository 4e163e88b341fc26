-- Delivers some of what this partition has sent to itself, and hands out what it has for others.
--
--   in   nothing
--   out  deliveries  for the caller to carry
--        more        whether to call again

local fastDeliver = require('fast-path.deliver')
local Relay = require('model.relay')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

return Script.run(function()
  local deliveries, own = {}, Relay.takeOwn()
  for _, outbox in ipairs(Relay.due()) do
    deliveries[#deliveries + 1] = outbox ~= Relay.OWN and Relay.take(outbox) or nil
  end
  local more = SortedSet.score(Relay.OUTBOXES, Relay.OWN) ~= nil
  if own[1] and not fastDeliver(own) then
    require('lifecycle.deliveries')(own)
  end
  return { deliveries = deliveries, more = more }
end)
