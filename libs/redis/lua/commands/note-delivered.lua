-- Drops the entries of an outbox that have been delivered.
--
--   in   outbox, through, unreadable? (an entry that could not be delivered, as it is damaged)
--   out  the outbox's next delivery, if it has one

local Relay = require('model.relay')
local Script = require('storage.script')

---@param input { outbox: string, through: string, unreadable?: Entry }
return Script.run(function(input)
  if input.unreadable then
    Relay.setAside(input.unreadable)
  end
  return Relay.take(input.outbox, tonumber(input.through))
end)
