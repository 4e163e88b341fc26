-- Says what a waiting run waits for.
--
--   in   id
--   out  { blockers (the ids of other runs), held?, readyAt? (of its next attempt), deadlineAt? }

local Gates = require('gates.all')
local Run = require('model.run')
local Task = require('model.task')
local Script = require('storage.script')

---@param input { id: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run or run.state ~= 'waiting' then
    return { blockers = {} }
  end
  local readyAt
  for _, task in ipairs(Task.allOf(run)) do
    readyAt = task.readyAt and math.min(task.readyAt, readyAt or task.readyAt) or readyAt
  end
  return { blockers = Gates.blockers(run), held = Gates.whyHeld(run), readyAt = readyAt, deadlineAt = run.deadlineAt }
end)
