-- Says what is known of the work of one past tick. The schedule may have been removed.
--
--   in   name, tick
--   out  succeeded, unfinished, unknown or missing

local standingOf = require('lifecycle.standing')
local Script = require('storage.script')

---@param input { name: string, tick: PastTick }
return Script.run(function(input)
  return (standingOf(input.name, input.tick))
end)
