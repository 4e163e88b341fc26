-- Asks the gates which runs a run is waiting for.
--
--   in   id
--   out  their ids

local Gates = require('gates.all')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { id: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  return run and run.state == 'waiting' and Gates.blockers(run) or {}
end)
