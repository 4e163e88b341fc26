-- Acts on entries from another partition's outbox. It is safe to repeat.
--
--   in   from, entries

local fastDeliver = require('fast-path.deliver')
local Relay = require('model.relay')
local Script = require('storage.script')

---@param input { from: integer, entries: Entry[] }
return Script.run(function(input)
  local entries = Relay.receive(input.from, input.entries)
  if not fastDeliver(entries) then
    require('lifecycle.deliveries')(entries)
  end
end)
