-- Reads which schedules wait for each of these.
--
--   in   names, limit? (for each)
--   out  a list of names for each

local Downstream = require('model.downstream')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { names: string[], limit?: integer }
return Script.run(function(input)
  local lists = {}
  for index, name in ipairs(input.names) do
    lists[index] = SortedSet.upTo(Downstream.schedulesOf(name), math.huge, input.limit or SortedSet.ALL)
  end
  return lists
end)
