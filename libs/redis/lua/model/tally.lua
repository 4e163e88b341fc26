-- The outcomes of one job over some time. It is made of lists of numbers, which are the cheapest to
-- encode and to keep. src/tally.ts reads them.

local frexp, max, min, huge = math.frexp, math.max, math.min, math.huge

---@class Tally
---@field name? string Whose it is, while it is a record; see stats.lua.
---@field [1] number When its latest outcome was recorded.
---@field [2] integer Succeeded.
---@field [3] integer Failed.
---@field [4] integer Cancelled.
---@field [5] integer Skipped.
---@field [6]? Histogram Durations. Absent if none of its runs started.
---@field [7]? Histogram Lateness, likewise.

-- The sum, the least and the most, and then each bin that is in use, followed by its count.
---@alias Histogram number[]

local AT, DURATION, LATENESS = 1, 6, 7
local COUNTS = { succeeded = 2, failed = 3, cancelled = 4, skipped = 5 }
local SUM, LEAST, MOST, FIRST_BIN = 1, 2, 3, 4

local Tally = { AT = AT }

---@param histogram Histogram
---@param bin integer
---@param count integer
local function addToBin(histogram, bin, count)
  local size = #histogram
  for place = FIRST_BIN, size, 2 do
    if histogram[place] == bin then
      histogram[place + 1] = histogram[place + 1] + count
      return
    end
  end
  histogram[size + 1], histogram[size + 2] = bin, count
end

-- Each doubling has two bins: bin 2n + 2 begins at 2^n ms, and the next at one and a half times that.
---@param histogram? Histogram
---@param ms number Below zero if the clock was set back.
---@param count integer How many runs took that long.
---@return Histogram
local function observe(histogram, ms, count)
  ms = ms > 0 and ms or 0
  local fraction, exponent = frexp(ms)
  local bin = 2 * exponent + (fraction < 0.75 and 0 or 1)
  if not histogram then
    return { ms * count, ms, ms, bin, count }
  elseif ms < histogram[LEAST] then
    histogram[LEAST] = ms
  elseif ms > histogram[MOST] then
    histogram[MOST] = ms
  end
  histogram[SUM] = histogram[SUM] + ms * count
  addToBin(histogram, bin, count)
  return histogram
end

-- The runs of a batch mostly share their times, so equal neighbours are taken together.
---@param histogram? Histogram
---@param values number[]
---@return Histogram?
local function observeAll(histogram, values)
  local done = 0
  for index = 1, #values do
    if values[index] ~= values[index + 1] then
      histogram, done = observe(histogram, values[index], index - done), index
    end
  end
  return histogram
end

---@param at number
---@return Tally
function Tally.new(at)
  return { at, 0, 0, 0, 0 }
end

---@param tally Tally
---@param run Run One that has just got its outcome.
---@param count integer How many ticks it stands for.
function Tally.add(tally, run, count)
  local place, startedAt = COUNTS[run.state], run.startedAt
  tally[place] = tally[place] + count
  if startedAt then
    local dueAt, openedAt = run.dueAt or run.scheduledAt, run.openedAt
    tally[DURATION] = observe(tally[DURATION], run.finishedAt - startedAt, 1)
    tally[LATENESS] = observe(tally[LATENESS], startedAt - (openedAt and max(openedAt, dueAt) or dueAt), 1)
  end
end

-- As `add`, for the fast path, which has no runs' records.
---@param tally Tally
---@param durations number[]
---@param lateness number[]
function Tally.addSuccesses(tally, durations, lateness)
  tally[COUNTS.succeeded] = tally[COUNTS.succeeded] + #durations
  tally[DURATION] = observeAll(tally[DURATION], durations)
  tally[LATENESS] = observeAll(tally[LATENESS], lateness)
end

-- Adds `other` to `tally`.
---@param tally Tally
---@param other Tally
function Tally.merge(tally, other)
  tally[AT] = max(tally[AT], other[AT])
  for _, place in pairs(COUNTS) do
    tally[place] = tally[place] + other[place]
  end
  for place = DURATION, #other do
    local from = other[place] --[[@as Histogram]]
    local into = tally[place] --[[@as Histogram?]] or { 0, from[LEAST], 0 }
    into[SUM], into[LEAST], into[MOST] =
      into[SUM] + from[SUM], min(into[LEAST], from[LEAST]), max(into[MOST], from[MOST])
    for bin = FIRST_BIN, #from, 2 do
      addToBin(into, from[bin], from[bin + 1])
    end
    tally[place] = into
  end
end

---@param list any[]
---@param last integer
local function expectNumbers(list, last)
  for place = 1, last do
    -- To compare anything but a number throws too.
    local value = list[place]
    local isAmount = value >= 0 and value < huge
    if not isAmount then
      error('expected an amount')
    end
  end
end

-- Throws unless what has been decoded is a tally.
---@param decoded any
---@return Tally
function Tally.check(decoded)
  expectNumbers(decoded, DURATION - 1)
  for place = DURATION, #decoded do
    local size = #decoded[place]
    assert(size > FIRST_BIN and size % 2 == 1, 'expected a histogram')
    expectNumbers(decoded[place], size)
  end
  return decoded
end

return Tally
