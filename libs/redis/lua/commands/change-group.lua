-- Changes a group's own limits, or pauses or resumes it. Resuming also ends a hold.
--
--   in   queue, name, limits? (as in GroupLimits, where false removes one), paused?
--   out  a GroupView

local viewOf = require('lifecycle.group-view')
local Group = require('model.group')
local Queues = require('model.queues')
local Rotation = require('model.rotation')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { queue: string, name: string, limits?: table<string, number|false>, paused?: boolean }
return Script.run(function(input)
  local group = Group.edit(input.queue, input.name)
  local limits = group.limits or {}
  for name, value in pairs(input.limits or {}) do
    limits[name] = value or nil
  end
  group.limits = next(limits) and limits or nil
  if input.paused and not group.paused then
    group.paused = true
    SortedSet.add(Rotation.pausesOf(group.queue), group.name, Call.now)
  elseif input.paused == false then
    group.paused, group.heldUntil = nil, nil
    SortedSet.remove(Rotation.pausesOf(group.queue), group.name)
  end
  Rotation.update()
  Queues.noteSettingsChanged(group.queue)
  return viewOf(group)
end)
