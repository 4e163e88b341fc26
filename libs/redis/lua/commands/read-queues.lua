-- Reads the names of the queues in use.
--
--   in   limit
--   out  those that were last used

local Queues = require('model.queues')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { limit: integer }
return Script.run(function(input)
  return SortedSet.latest(Queues.NAMES, math.huge, input.limit)
end)
