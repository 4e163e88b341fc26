-- Reads changes of state, and asks for them to go on being written.
--
--   in   after? (the number of the last entry read), limit
--   out  { entries: [{ number, events }], latest }

local Events = require('model.events')
local Script = require('storage.script')

---@param input { after?: integer, limit: integer }
return Script.run(function(input)
  local entries, latest = Events.read(input.after, input.limit)
  return { entries = entries, latest = latest }
end)
