-- The schedules that have been removed, and whose open runs are still being cancelled.

local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local Removals = { KEY = Call.key('removals') }

---@param name? string
---@return boolean
function Removals.isPending(name)
  return name ~= nil and SortedSet.mayExceed(Removals.KEY, 0) and SortedSet.score(Removals.KEY, name) ~= nil
end

return Removals
