-- Says what there are statistics of, and how finely they are kept.
--
--   in   name?  to ask about just this one
--   out  names  in no order; stats.lua bounds how many
--        tiers  finest first

local Stats = require('model.stats')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { name?: string }
return Script.run(function(input)
  local names = input.name and { input.name } or SortedSet.upTo(Stats.EXPIRY, math.huge, SortedSet.ALL)
  return { names = names, tiers = Stats.tiers() }
end)
