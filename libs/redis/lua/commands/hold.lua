-- Holds a group or a queue, for a run that may be in another partition. It is safe to repeat.
--
--   in   queue, group? (the run's), wait
--   out  nothing

local Holds = require('model.holds')
local Script = require('storage.script')

---@param input { queue: string, group?: string, wait: Wait }
return Script.run(function(input)
  Holds.add(input.queue, input.group, input.wait)
end)
