-- Drops the entries of an outbox that have been delivered.
--
--   in   outbox, through
--   out  the outbox's next delivery, if it has one

local Relay = require('model.relay')
local Script = require('storage.script')

---@param input { outbox: string, through: string }
return Script.run(function(input)
  return Relay.take(input.outbox, tonumber(input.through))
end)
