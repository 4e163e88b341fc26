-- Keeps a process on the list of live ones, or takes it off.
--
--   in   id, with about (JSON), clock (its own time), uptimeMs and leaseMs; or without them, to leave
--   out  nothing

local Processes = require('model.processes')
local Script = require('storage.script')

---@param input { id: string, about?: string, clock?: number, uptimeMs?: number, leaseMs?: number }
return Script.run(function(input)
  if input.about then
    Processes.renew(input.id, input.about, input.clock, input.leaseMs, input.uptimeMs or 0)
  else
    Processes.remove(input.id)
  end
end)
