-- Reads the run that holds an enqueue key.
--
--   in   job, key
--   out  a RunView, or nothing

local viewOf = require('lifecycle.run-view')
local EnqueueKey = require('model.enqueue-key')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { job: string, key: string }
return Script.run(function(input)
  local id = EnqueueKey.holder(#input.job .. ':' .. input.job .. ':' .. input.key)
  local run = id and Run.get(id)
  return run and viewOf(run)
end)
