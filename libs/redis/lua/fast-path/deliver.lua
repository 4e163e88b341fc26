-- Opens the runs of an entry from the relay, if they are plain.

local fastEnqueue = require('fast-path.enqueue')
local Relay = require('model.relay')

---@param entries Entry[]
---@return any # Nothing if they are for the general path.
return function(entries)
  if #entries == 1 and entries[1]:find('^%d+ {') then
    local readable, input = pcall(cjson.decode, (select(2, Relay.split(entries[1]))))
    return readable and fastEnqueue(input)
  end
end
