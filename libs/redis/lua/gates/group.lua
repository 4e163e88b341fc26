-- A run waits for its group's turn, and for the group's limits to let it start. This gate parks
-- nothing: such a run stays in its group's backlog, and is offered to a worker only when it may pass.
-- So pausing a group, or freeing a slot, costs the same however many runs are waiting.

local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local GroupLimits = require('model.group-limits')
local GroupOverruns = require('model.group-overruns')
local StartLog = require('model.start-log')
local Task = require('model.task')

local MAX_NAMED = 5

local REASONS = { paused = 'GroupPaused', hold = 'RateLimited', rateLimit = 'RateLimited', concurrency = 'GroupLimit' }

-- The other runs that have a slot.
---@param group Group
---@param run Run
---@return string[]
local function runningBeside(group, run)
  local ids = {}
  for id in pairs(group.running) do
    local task = #ids < MAX_NAMED and Task.get(id)
    ids[#ids + 1] = task and task.run ~= run.id and task.run or nil
  end
  return ids
end

-- The runs that an ordered group must be done with first: any that is running, or else its next.
---@param group Group
---@param run Run
---@return string[]
local function runsAhead(group, run)
  local ids = runningBeside(group, run)
  local head = not ids[1] and GroupBacklog.earliest(group)
  local first = head and Task.get((GroupBacklog.idsOf(group, head.member)))
  return first and first.run ~= run.id and { first.run } or ids
end

---@type Gate
return {
  hold = function(_, task)
    local group = task.group and task.lease and Group.edit(task.queue, task.group)
    if group and not group.running[task.id] then
      group.running[task.id] = true
      local limits = GroupLimits.of(group)
      if limits.max then
        StartLog.add(group, limits)
      end
    end
  end,

  release = function(task)
    if task.group and not task.lease then
      local running = Group.edit(task.queue, task.group).running
      if running[task.id] then
        running[task.id] = nil
      end
    end
  end,

  whyHeld = function(run)
    local group = run.group and Group.find(run.queue, run.group)
    if not group then
      return nil
    end
    local limits = GroupLimits.of(group)
    local limit, heldUntil = GroupLimits.reached(group, limits)
    local ahead = GroupLimits.areOrdered(limits) and limit ~= 'paused' and limit ~= 'hold' and runsAhead(group, run)
    if ahead and ahead[1] then
      return { reason = 'GroupLimit', scope = 'group', limit = 'ordered', behind = ahead }
    end
    return limit
      and {
        reason = REASONS[limit],
        scope = 'group',
        limit = limit,
        max = limit == 'concurrency' and limits.concurrency or limit == 'rateLimit' and limits.max or nil,
        duration = limit == 'rateLimit' and limits.duration or nil,
        endsAt = heldUntil,
        behind = limit == 'concurrency' and runningBeside(group, run) or nil,
        overrunning = limit == 'concurrency' and group.overruns and GroupOverruns.runIds(group, MAX_NAMED) or nil,
      }
  end,
}
