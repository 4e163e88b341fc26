-- Says in short how far a run has come, for `explain`.
--
--   in   id
--   out  { finished (how many steps), latest (the ids of the last few), cancelledByParent? }

local Run = require('model.run')
local Steps = require('model.steps')
local Json = require('storage.json')
local Script = require('storage.script')

-- Each step may have 64 KiB, so those of a run that has more than MAX_READ are only counted.
local MAX_READ, MAX_NAMED = 50, 10

---@param input { id: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run then
    return { finished = 0, latest = {} }
  end
  local finished, latest = {}, {}
  for _, step in ipairs(run.steps and run.steps <= MAX_READ and Json.values(Steps.keyOf(run.id), Steps.SHAPE) or {}) do
    finished[#finished + 1] = step.order and step or nil
  end
  table.sort(finished, function(a, b)
    return a.order < b.order
  end)
  for index = math.max(#finished - MAX_NAMED, 0) + 1, #finished do
    latest[#latest + 1] = finished[index].id
  end
  return { finished = run.finishedSteps or 0, latest = latest, cancelledByParent = run.cancelledByParent }
end)
