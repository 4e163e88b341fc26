-- Reads one run.
--
--   in   id
--   out  a RunView, or nothing

local Run = require('model.run')
local viewOf = require('lifecycle.run-view')
local Script = require('storage.script')

---@param input { id: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  return run and viewOf(run)
end)
