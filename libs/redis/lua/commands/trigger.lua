-- Opens an extra run of a schedule, due now.
--
--   in   id, by, name, revision, template
--   out  false if the schedule has changed since the template was made from it

local Runs = require('lifecycle.runs')
local Edits = require('model.edits')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Call = require('storage.call')
local Script = require('storage.script')

---@param input { id: string, by: string, name: string, revision: integer, template: Template }
return Script.run(function(input)
  Script.addsWork()
  local schedule = Schedule.get(input.name)
  if not schedule or schedule.revision ~= input.revision then
    return false
  end
  Edits.note(input.name, input.by, { action = 'triggered', run = input.id })
  Runs.open(Run.new(input.id, Call.now, input.template, input.name), input.template.work)
  return true
end)
