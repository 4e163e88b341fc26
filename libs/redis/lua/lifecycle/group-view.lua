-- A group as TypeScript reads it; see GroupView in scripts/groups.ts.

local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local GroupLimits = require('model.group-limits')

---@param group Group
---@return table
return function(group)
  local limits = GroupLimits.of(group)
  local reached, endsAt = GroupLimits.reached(group, limits)
  return {
    name = group.name,
    backlog = GroupBacklog.size(group),
    scheduled = GroupBacklog.countScheduled(group),
    waitingSince = GroupBacklog.waitingSince(group),
    running = Group.countRunning(group),
    limits = limits,
    own = group.limits,
    reached = reached,
    endsAt = endsAt,
  }
end
