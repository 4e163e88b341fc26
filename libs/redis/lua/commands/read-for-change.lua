-- Reads schedules, and what a change of their rules must know of the last few days.
--
--   in   names, withinMs
--   out  schedules  those that exist; see Schedule.withDefinitions
--        recent     { name, rules, floor? } for each name that has had another rule within that time, has
--                   been removed, or has a tick that started before the clock was set back

local PastRules = require('model.past-rules')
local Schedule = require('model.schedule')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Script = require('storage.script')

---@param input { names: string[], withinMs: number }
return Script.run(function(input)
  local schedules, recent = Schedule.withDefinitions(input.names), {}
  PastRules.prefetch(input.names)
  for _, name in ipairs(input.names) do
    local marks, all, rules = Watermarks.get(name), PastRules.of(name), {}
    for place, rule in ipairs(all) do
      if rule['until'] > Call.now - input.withinMs or not marks and place == #all then
        rules[#rules + 1] = rule
      end
    end
    local floor = marks and marks.floor > Call.now and marks.floor or nil
    if rules[1] or floor then
      recent[#recent + 1] = { name = name, rules = rules, floor = floor }
    end
  end
  return { schedules = schedules, recent = recent }
end)
