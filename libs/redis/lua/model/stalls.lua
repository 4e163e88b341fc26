-- A schedule is stalled when ticks that are still to come have had their outcomes, because Redis's
-- clock was ahead and has been put right. It fires again when the clock has caught up, or is rewound.

local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

-- A clock that is set back by less than this is not worth a word.
local TOLERANCE_MS = 5000

local STALLED = Call.key('stalled')

local Stalls = {}

---@param marks? Watermarks
---@return number?
function Stalls.endOf(marks)
  return marks and marks.floor > now + TOLERANCE_MS and marks.floor or nil
end

---@param marks Watermarks
function Stalls.note(marks)
  if Stalls.endOf(marks) then
    SortedSet.add(STALLED, marks.name, marks.floor)
  end
end

---@param name string
function Stalls.clear(name)
  SortedSet.remove(STALLED, name)
end

-- The schedules that have been noted as stalled and still are, the longest first.
---@param limit integer
---@return { count: integer, first: { schedule: string, until: number }[] }
function Stalls.longest(limit)
  local first = {}
  if not SortedSet.mayExceed(STALLED, 0) then
    return { count = 0, first = first }
  end
  for _, name in ipairs(SortedSet.upTo(STALLED, now + TOLERANCE_MS, 1000)) do
    Stalls.clear(name)
  end
  for _, name in ipairs(SortedSet.latest(STALLED, math.huge, limit)) do
    local at = Stalls.endOf(Watermarks.get(name))
    first[#first + 1] = at and { schedule = name, ['until'] = at } or Stalls.clear(name)
  end
  return { count = SortedSet.count(STALLED), first = first }
end

return Stalls
