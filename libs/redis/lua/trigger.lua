-- Opens an extra run of a schedule, due now.
--
--   in   id, by, name, revision, template
--   out  false if the schedule has changed since the template was made from it

local schedule = Schedule.get(input.name)
if not schedule or schedule.revision ~= input.revision then
  return false
end
Edits.note(input.name, { action = 'triggered', run = input.id })
Run.open(Run.new(input.id, now, input.template, input.name), input.template.work)
return true
