-- Reads the names of the queues in use.
--
--   in   limit
--   out  those that were last used

local Runs = require('lifecycle.runs')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { limit: integer }
return Script.run(function(input)
  return SortedSet.latest(Runs.QUEUES, math.huge, input.limit)
end)
