-- Cancels a run. Its attempts hear of it with their worker's next heartbeat.
--
--   in   id, by
--   out  whether it was open

local Runs = require('lifecycle.runs')
local Edits = require('model.edits')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { id: string, by: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run or not Runs.enforce(run) then
    return false
  end
  Edits.note(run.schedule, input.by, { action = 'cancelled', run = run.id })
  Runs.close(run, 'cancelled', 'Cancelled')
  return true
end)
