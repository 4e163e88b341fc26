-- Takes one step from format 1 to format 2.
--
--   in   raise?  whether no partition has seen a process of format 1 for long enough
--   out  { quietMs } in format 1, and from then on { done }

local Upgrade = require('lifecycle.upgrade')
local Format = require('storage.format')
local Script = require('storage.script')

---@param input { raise?: boolean }
return Script.run(function(input)
  if Format.version == 1 and not input.raise then
    return { quietMs = Upgrade.watch() }
  elseif Format.version == 1 then
    Upgrade.raise()
  end
  if Format.indexCursor then
    Upgrade.buildIndexes()
  end
  return { done = not Format.indexCursor }
end)
