-- An inline handler cannot be killed, so it may still be running when its attempt has ended. Such an
-- overrun keeps a slot of its group, under a lease of its own that the worker renews until it returns.

local Group = require('model.group')
local Call = require('storage.call')

local now = Call.now

---@class Overrun See OverrunLease in scripts/attempts.ts.
---@field task string
---@field token string That of the attempt's lease.
---@field run string
---@field queue string
---@field group string
---@field returned? boolean

local GroupOverruns = {}

-- Takes, renews or frees its slot. One that has expired is taken again, as the handler is still there.
---@param overrun Overrun
---@param leaseMs number
function GroupOverruns.record(overrun, leaseMs)
  local group, id = Group.edit(overrun.queue, overrun.group), overrun.token .. ':' .. overrun.task
  group.overruns = group.overruns or {}
  group.overruns[id] = not overrun.returned and { run = overrun.run, expiresAt = now + leaseMs } or nil
end

-- Frees the slots of workers that have died, and says when the next lease would end.
---@param group Group One that has `overruns`.
---@return number?
function GroupOverruns.expire(group)
  local earliest
  for id, overrun in pairs(group.overruns) do
    if overrun.expiresAt <= now then
      group.overruns[id] = nil
    else
      earliest = math.min(overrun.expiresAt, earliest or math.huge)
    end
  end
  group.overruns = earliest and group.overruns
  return earliest
end

---@param group Group One that has `overruns`.
---@param limit integer
---@return string[]
function GroupOverruns.runIds(group, limit)
  local ids, seen = {}, {}
  for _, overrun in pairs(group.overruns) do
    ids[#ids + 1], seen[overrun.run] = #ids < limit and not seen[overrun.run] and overrun.run or nil, true
  end
  return ids
end

return GroupOverruns
