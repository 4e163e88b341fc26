-- Changes a group's own limits, or pauses or resumes it.
--
--   in   queue, name, limits? (as in GroupLimits, where false removes one), paused?
--   out  a GroupView

local viewOf = require('lifecycle.group-view')
local Group = require('model.group')
local Rotation = require('model.rotation')
local Script = require('storage.script')

---@param input { queue: string, name: string, limits?: table<string, number|false>, paused?: boolean }
return Script.run(function(input)
  local group = Group.edit(input.queue, input.name)
  local limits = group.limits or {}
  for name, value in pairs(input.limits or {}) do
    limits[name] = value or nil
  end
  group.limits = next(limits) and limits or nil
  if input.paused ~= nil then
    group.paused = input.paused or nil
  end
  Rotation.update()
  return viewOf(group)
end)
