-- Lists the open runs that have unfinished children, oldest first.
--
--   in   limit
--   out  { count, first }

local Children = require('model.children')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { limit: integer }
return Script.run(function(input)
  return { count = SortedSet.count(Children.PARENTS), first = SortedSet.upTo(Children.PARENTS, math.huge, input.limit) }
end)
