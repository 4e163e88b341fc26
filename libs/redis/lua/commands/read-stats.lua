-- Reads the tallies of one tier that have an outcome at or after `since`.
--
--   out  a list of tallies for each of the first few names. Each is JSON, which the caller decodes
--        so that Redis need not

local Stats = require('model.stats')
local Tally = require('model.tally')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

local TALLIES_A_CALL = 2000

---@param input { names: string[], tier: string, since: number }
return Script.run(function(input)
  local lists, count = {}, 0
  for index, name in ipairs(input.names) do
    local tallies = SortedSet.range(Stats.keyOf(input.tier, name), input.since, math.huge, SortedSet.ALL)
    local latest = Stats.latest(name)
    if latest and latest[Tally.AT] >= input.since then
      tallies[#tallies + 1] = cjson.encode({ unpack(latest) })
    end
    lists[index], count = tallies, count + #tallies
    if count >= TALLIES_A_CALL then
      break
    end
  end
  return lists
end)
