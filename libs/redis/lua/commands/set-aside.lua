-- Takes out of use the schedules that TypeScript has found that it cannot read.
--
--   in   names
--   out  nothing

local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local Script = require('storage.script')

---@param input { names: string[] }
return Script.run(function(input)
  for _, name in ipairs(input.names) do
    ScheduleIntegrity.checkDefinition(name)
    ScheduleIntegrity.check(name)
  end
end)
