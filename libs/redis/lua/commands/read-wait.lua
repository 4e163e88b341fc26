-- Says what a waiting run waits for.
--
--   in   id
--   out  { blockers (ids of other runs), waits (its handler's), held?, readyAt? (of its next attempt), deadlineAt? }

local Gates = require('gates.all')
local Suspension = require('gates.suspension')
local Run = require('model.run')
local Task = require('model.task')
local Script = require('storage.script')

local CHILDREN_NAMED = 20

---@param input { id: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run or run.state ~= 'waiting' then
    return { blockers = {}, waits = {} }
  end
  local readyAt
  for _, task in ipairs(Task.allOf(run)) do
    readyAt = task.readyAt and math.min(task.readyAt, readyAt or task.readyAt) or readyAt
  end
  return {
    blockers = Gates.blockers(run),
    waits = Suspension.waits(run, CHILDREN_NAMED),
    held = Gates.whyHeld(run),
    readyAt = readyAt,
    deadlineAt = run.deadlineAt,
  }
end)
