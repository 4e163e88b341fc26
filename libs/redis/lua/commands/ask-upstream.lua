-- Answers runs that ask about a schedule's ticks. It is safe to repeat.
--
--   in   name, revision? (absent if there is no such schedule), questions
--   out  false if the schedule has changed since the caller found those ticks in its rule

local Answers = require('lifecycle.answers')
local Schedule = require('model.schedule')
local Script = require('storage.script')

---@class Question
---@field tick? PastTick Absent if the schedule has none that is early enough.
---@field runs string[]

---@param input { name: string, revision?: integer, questions: Question[] }
return Script.run(function(input)
  local schedule = Schedule.get(input.name)
  if (schedule and schedule.revision) ~= input.revision then
    return false
  end
  for _, question in ipairs(input.questions) do
    local answer = schedule and question.tick and Answers.about(schedule, question.tick)
    Answers.send(answer or { name = input.name, state = 'missing' }, question.runs)
  end
  return true
end)
