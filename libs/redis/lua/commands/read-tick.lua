-- Reads all that the ledger has on one instant of a schedule.
--
--   in   name, at?
--   out  { runs (those for that instant), stretch? (the skipped ticks around it),
--          known (whether it has any run) }

local Indexes = require('model.indexes')
local Run = require('model.run')
local viewOf = require('lifecycle.run-view')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

local RUNS_A_BUCKET = 20

---@param name string
---@param at number
---@return RunView?
local function stretchAround(name, at)
  local index = Indexes.ofSchedule('other', name)
  for _, run in ipairs(Run.allListedIn(index, SortedSet.latest(index, at - 1, SortedSet.ALL))) do
    if (run.through or 0) >= at then
      return viewOf(run)
    end
  end
end

---@param input { name: string, at?: number }
return Script.run(function(input)
  local name, at = input.name, input.at
  local runs, known = {}, false
  for _, bucket in ipairs(Indexes.BUCKETS) do
    local index = Indexes.ofSchedule(bucket, name)
    known = known or SortedSet.count(index) > 0
    for _, run in ipairs(Run.allListedIn(index, at and SortedSet.range(index, at, at, RUNS_A_BUCKET) or {})) do
      runs[#runs + 1] = viewOf(run)
    end
  end
  return { runs = runs, stretch = at and stretchAround(name, at), known = known }
end)
