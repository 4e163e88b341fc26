-- When a group's latest attempts started, for its rate limit. The limit holds for every window of
-- its duration, so no burst fits across the edge of two.
--
-- The log is a list of times, each followed by a count. Under a high limit, starts that are close
-- together share an entry with the time of the last, which keeps the log short and errs towards waiting.

local Call = require('storage.call')

local now = Call.now

local MAX_ENTRIES = 100

local StartLog = {}

-- Drops the entries that no longer count.
---@param group Group
---@param limits GroupLimits
---@return number[]?
local function trim(group, limits)
  local starts = limits.max and group.starts
  while starts and starts[1] and starts[1] + limits.duration <= now do
    table.remove(starts, 1)
    table.remove(starts, 1)
  end
  -- These were made before the clock was set back.
  local last = starts and #starts - 1 or 0
  while starts and last > 0 and starts[last] > now do
    starts[last], last = now, last - 2
  end
  group.starts = starts and starts[1] and starts or nil
  return group.starts
end

---@param group Group
---@param limits GroupLimits With a rate limit.
function StartLog.add(group, limits)
  local starts = trim(group, limits) or {}
  local size, precision = #starts, limits.max > MAX_ENTRIES and math.ceil(limits.duration / MAX_ENTRIES) or 1
  if size > 0 and math.floor(starts[size - 1] / precision) == math.floor(now / precision) then
    starts[size - 1], starts[size] = now, starts[size] + 1
  else
    starts[size + 1], starts[size + 2] = now, 1
  end
  group.starts = starts
end

-- When the rate limit will allow another start, if it allows none now.
---@param group Group
---@param limits GroupLimits
---@return number?
function StartLog.limitedUntil(group, limits)
  local starts, count = trim(group, limits) or {}, 0
  for index = #starts, 2, -2 do
    count = count + starts[index]
    if count >= limits.max then
      return starts[index - 1] + limits.duration
    end
  end
end

-- When the last entry will cease to count.
---@param group Group
---@param limits GroupLimits
---@return number?
function StartLog.endsAt(group, limits)
  local starts = trim(group, limits)
  return starts and starts[#starts - 1] + limits.duration
end

return StartLog
