-- Reads a schedule with the rules that it has had, and its edits. The schedule may have been removed.
--
--   in   name
--   out  { schedules (it, or none; see Schedule.withDefinitions), rules, edits, editsCut }

local Edits = require('model.edits')
local PastRules = require('model.past-rules')
local Schedule = require('model.schedule')
local Script = require('storage.script')

---@param input { name: string }
return Script.run(function(input)
  local edits, editsCut = Edits.read(input.name)
  return {
    schedules = Schedule.withDefinitions({ input.name }),
    rules = PastRules.of(input.name),
    edits = edits,
    editsCut = editsCut,
  }
end)
