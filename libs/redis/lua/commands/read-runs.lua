-- Reads a few runs.
--
--   in   ids
--   out  for each id, a RunView or false

local Run = require('model.run')
local viewOf = require('lifecycle.run-view')
local Script = require('storage.script')

---@param input { ids: string[] }
return Script.run(function(input)
  local views = {}
  for index, id in ipairs(input.ids) do
    local run = Run.get(id)
    views[index] = run and viewOf(run) or false
  end
  return views
end)
