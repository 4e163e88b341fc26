-- Reads the run that holds an enqueue key.
--
--   in   job, key
--   out  a RunView, or the number of the partition that owns the key, or nothing

local viewOf = require('lifecycle.run-view')
local EnqueueKey = require('model.enqueue-key')
local KeyPointer = require('model.key-pointer')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { job: string, key: string }
return Script.run(function(input)
  local name = #input.job .. ':' .. input.job .. ':' .. input.key
  local id = EnqueueKey.holder(name)
  local pointer = not id and KeyPointer.get('key:' .. name)
  local run = id and Run.get(id)
  return run and viewOf(run) or pointer and pointer.partition or nil
end)
