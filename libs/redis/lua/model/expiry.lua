-- When finished runs' time in history ends. An entry in `expiry` costs as much as the run itself, so
-- a success with the default time to live has none. Its schedule or job has one in `expiry:groups`.

local constants = require('constants')
local Run = require('model.run')
local Call = require('storage.call')
local Entries = require('storage.entries')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local now = Call.now

local TTL_MS = constants.DEFAULTS.ttlSecondsAfterFinished * 1000

-- That key has its name from format 1, and is nothing to do with a run's group.
local Expiry = { RUNS = Call.key('expiry'), INDEXES = Call.key('expiry', 'groups') }

---@type table<string, true>
local grown = {}

---@param run Run
---@param index string The sorted set that holds the run by when it ended.
---@param ttlMs number
function Expiry.set(run, index, ttlMs)
  if run.state == 'succeeded' and ttlMs == TTL_MS then
    grown[index] = true
  else
    SortedSet.add(Expiry.RUNS, run.id, now + ttlMs)
  end
end

-- The same, for a success with the default time to live.
---@param index string
function Expiry.noteSuccess(index)
  grown[index] = true
end

---@param index string
---@return string
local function nameOf(index)
  return index:sub(#Call.prefix + 1)
end

-- Makes sure that a finished run's time will come.
---@param run Run
---@param index string
function Expiry.ensure(run, index)
  local at = run.finishedAt + Values.millis(Run.option(run, 'ttlSecondsAfterFinished'))
  if run.state ~= 'succeeded' or (SortedSet.score(Expiry.INDEXES, nameOf(index)) or math.huge) > at then
    Entries.ensure(Expiry.RUNS, run.id, at, true)
  end
end

---@param run Run
function Expiry.clear(run)
  if SortedSet.mayExceed(Expiry.RUNS, 0) then
    SortedSet.remove(Expiry.RUNS, run.id)
  end
end

-- Adds about `limit` of an index's runs whose time is over to `ids`, from where it last left off.
---@param name string
---@param ids string[]
---@param limit integer
local function collect(name, ids, limit)
  local index, from = Call.key(name), SortedSet.score(Expiry.INDEXES, name) - TTL_MS
  -- Runs that ended in one millisecond go together, as the place is kept as a time.
  local last = SortedSet.range(index, from, now - TTL_MS, limit)[limit]
  local through = last and SortedSet.score(index, last) or now - TTL_MS
  local over = SortedSet.range(index, from, through, SortedSet.ALL)
  local ownTimes = SortedSet.scores(Expiry.RUNS, over)
  for _, id in ipairs(over) do
    ids[#ids + 1] = not ownTimes[id] and id or nil
  end
  local following = SortedSet.range(index, through + 1, math.huge, 1)[1]
  if following then
    SortedSet.add(Expiry.INDEXES, name, SortedSet.score(index, following) + TTL_MS)
  else
    SortedSet.remove(Expiry.INDEXES, name)
  end
end

-- About `limit` runs whose time is over, which the caller must erase.
---@param limit integer
---@return string[]
function Expiry.takeDue(limit)
  local ids = SortedSet.upTo(Expiry.RUNS, now, limit)
  for _, name in ipairs(SortedSet.upTo(Expiry.INDEXES, now, limit)) do
    if #ids < limit then
      collect(name, ids, limit - #ids)
    end
  end
  return ids
end

Writes.beforeCommit(function()
  local names = Values.keys(grown)
  for position, index in ipairs(names) do
    names[position] = nameOf(index)
  end
  local known = SortedSet.scores(Expiry.INDEXES, names)
  for _, name in ipairs(names) do
    if (known[name] or math.huge) > now + TTL_MS then
      SortedSet.add(Expiry.INDEXES, name, now + TTL_MS)
    end
  end
end)

return Expiry
