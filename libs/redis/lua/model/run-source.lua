-- Runs in the order of their positions, from a range of an index or from a short list.

local Values = require('storage.values')
local Writes = require('storage.writes')

local digits = Values.digits

---@alias Position { at: number, id: string } A run's `scheduledAt` and id.

---@class Range Both ends are left out, and neither need be the position of a run.
---@field before? Position
---@field after? Position
---@field oldestFirst? boolean

---@class Source
---@field entries Position[]
---@field taken integer
---@field bucket? Bucket
---@field key? string Absent if `entries` has them all.
---@field rank? integer Of the newest entry not yet read, counted from the newest of all.
---@field endRank? integer One more than that of the oldest.
---@field oldestFirst? boolean

local RunSource = {}

---@param a Position
---@param b Position
---@return boolean
local function isOlder(a, b)
  return a.at < b.at or a.at == b.at and Values.isBefore(a.id, b.id)
end

---@param a Position
---@param b Position
---@return boolean
local function isNewer(a, b)
  return isOlder(b, a)
end

---@param range Range
---@return fun(a: Position, b: Position): boolean # Whether `a` comes first.
function RunSource.orderOf(range)
  return range.oldestFirst and isOlder or isNewer
end

---@param key string
---@param first integer
---@param last integer
---@param oldestFirst? boolean
---@return Position[]
local function entriesAt(key, first, last, oldestFirst)
  local flat, entries = Writes.read('ZREVRANGE', key, first, last, 'WITHSCORES'), {}
  local count = #flat / 2
  for index = 1, count do
    local from = 2 * (oldestFirst and count + 1 - index or index)
    entries[index] = { id = flat[from - 1], at = tonumber(flat[from]) }
  end
  return entries
end

---@param key string
---@param min number
---@return integer
local function countFrom(key, min)
  return Writes.read('ZCOUNT', key, digits(min), '+inf')
end

-- How many entries are newer than a position. It bisects, as the run that had the position may
-- have left the index since.
---@param key string
---@param position Position
---@param orSame boolean
---@return integer
local function countNewer(key, position, orSame)
  local low, high = countFrom(key, position.at + 1), countFrom(key, position.at)
  while low < high do
    local middle = math.floor((low + high) / 2)
    local entry = entriesAt(key, middle, middle)[1]
    if isNewer(entry, position) or orSame and entry.id == position.id then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

---@param range Range
---@param key string
---@param min? number
---@param max? number
---@return Source
function RunSource.ofIndex(range, key, min, max)
  local before, after = range.before, range.after
  return {
    key = key,
    rank = math.max(max and countFrom(key, max + 1) or 0, before and countNewer(key, before, true) or 0),
    endRank = math.min(countFrom(key, min or -math.huge), after and countNewer(key, after, false) or math.huge),
    oldestFirst = range.oldestFirst,
    entries = {},
    taken = 0,
  }
end

---@param range Range
---@param runs Run[] In any order, and with any repeats.
---@return Source
function RunSource.ofRuns(range, runs)
  local before, after, entries, seen = range.before, range.after, {}, {}
  for _, run in ipairs(runs) do
    local entry = { id = run.id, at = run.scheduledAt }
    if not seen[run] and (not before or isOlder(entry, before)) and (not after or isNewer(entry, after)) then
      entries[#entries + 1], seen[run] = entry, true
    end
  end
  table.sort(entries, RunSource.orderOf(range))
  return { entries = entries, taken = 0 }
end

---@param source Source
---@return Position?
function RunSource.head(source)
  if not source.entries[source.taken + 1] and source.key and source.rank < source.endRank then
    local count = math.min(math.max(4 * #source.entries, 4), 256, source.endRank - source.rank)
    local first = source.oldestFirst and source.endRank - count or source.rank --[[@as integer]]
    source.entries, source.taken = entriesAt(source.key, first, first + count - 1, source.oldestFirst), 0
    if source.oldestFirst then
      source.endRank = first
    else
      source.rank = first + count
    end
  end
  return source.entries[source.taken + 1]
end

return RunSource
