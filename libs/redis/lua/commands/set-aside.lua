-- Takes out of use the schedules that TypeScript has found that it cannot read.
--
--   in   schedules: [{ name, definition? (the text, if that is what it cannot read) }]
--   out  nothing

local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local Script = require('storage.script')

---@param input { schedules: { name: string, definition?: string }[] }
return Script.run(function(input)
  for _, schedule in ipairs(input.schedules) do
    if schedule.definition then
      ScheduleIntegrity.setAsideDefinition(schedule.name, schedule.definition)
    end
    ScheduleIntegrity.check(schedule.name)
  end
end)
