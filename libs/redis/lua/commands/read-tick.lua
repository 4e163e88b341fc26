-- Reads all that the ledger has on one instant of a schedule.
--
--   in   name, at?
--   out  { runs (those for that instant), stretch? (the skipped ticks around it), edits, editsCut,
--          known (whether it has any run) }

local Edits = require('model.edits')
local Indexes = require('model.indexes')
local Run = require('model.run')
local viewOf = require('model.run-view')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

local RUNS_A_BUCKET = 20

---@param name string
---@param at number
---@return RunView?
local function stretchAround(name, at)
  for _, id in ipairs(SortedSet.latest(Indexes.ofSchedule('other', name), at - 1, SortedSet.ALL)) do
    local run = Run.require(id)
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
    for _, id in ipairs(at and SortedSet.range(index, at, at, RUNS_A_BUCKET) or {}) do
      runs[#runs + 1] = viewOf(Run.require(id))
    end
  end
  local edits, editsCut = Edits.read(name)
  return { runs = runs, stretch = at and stretchAround(name, at), edits = edits, editsCut = editsCut, known = known }
end)
