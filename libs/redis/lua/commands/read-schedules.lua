-- Reads schedules with their definitions.
--
--   in   names
--   out  those that exist; see Schedule.withDefinitions

local Schedule = require('model.schedule')
local Script = require('storage.script')

---@param input { names: string[] }
return Script.run(function(input)
  return Schedule.withDefinitions(input.names)
end)
