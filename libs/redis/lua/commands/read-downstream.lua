-- Reads which schedules wait for each of these.
--
--   in   names
--   out  a list of names for each

local Downstream = require('model.downstream')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { names: string[] }
return Script.run(function(input)
  local lists = {}
  for index, name in ipairs(input.names) do
    lists[index] = SortedSet.upTo(Downstream.schedulesOf(name), math.huge, SortedSet.ALL)
  end
  return lists
end)
