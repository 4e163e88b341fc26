-- Keeps a process on the list of live ones, or takes it off.
--
--   in   id, with about (JSON), clock (its own time) and leaseMs; or without them, to leave
--   out  nothing

local Processes = require('model.processes')
local Script = require('storage.script')

---@param input { id: string, about?: string, clock?: number, leaseMs?: number }
return Script.run(function(input)
  if input.about then
    Processes.renew(input.id, input.about, input.clock, input.leaseMs)
  else
    Processes.remove(input.id)
  end
end)
