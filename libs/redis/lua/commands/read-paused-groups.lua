-- Reads the names of a queue's paused groups.
--
--   in   queue
--   out  all of them

local Rotation = require('model.rotation')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { queue: string }
return Script.run(function(input)
  return SortedSet.upTo(Rotation.pausesOf(input.queue), math.huge, SortedSet.ALL)
end)
