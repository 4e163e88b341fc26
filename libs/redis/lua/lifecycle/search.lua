-- Finds runs, newest first. It reads only the indexes and ranges that can hold an answer, so that
-- its cost follows the answer and not the backlog.

local Attempts = require('lifecycle.attempts')
local Indexes = require('model.indexes')
local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now = Values.digits, Call.now

-- The runs of a job with more schedules than this are looked for among all finished runs.
local MAX_SCHEDULES_MERGED = 100

local BUCKETS = {
  scheduled = 'open',
  waiting = 'open',
  running = 'open',
  succeeded = 'succeeded',
  failed = 'failed',
  skipped = 'other',
  cancelled = 'other',
}

---@alias Position { at: number, id: string }

---@class Query
---@field schedule? string
---@field job? string
---@field state? string
---@field labels? table<string, string>
---@field before? Position Where the previous page ended.

---@class Source Runs in order, read as they are needed.
---@field entries Position[]
---@field taken integer
---@field bucket? Bucket
---@field key? string Absent if `entries` has them all.
---@field rank? integer Of the first entry not yet read.
---@field endRank? integer Of the first beyond the range.

local Search = {}

---@param a Position
---@param b Position
---@return boolean
local function isOlder(a, b)
  return a.at < b.at or a.at == b.at and Values.isBefore(a.id, b.id)
end

---@param key string
---@param first integer
---@param last integer
---@return Position[]
local function entriesAt(key, first, last)
  local flat, entries = Writes.read('ZREVRANGE', key, first, last, 'WITHSCORES'), {}
  for position = 1, #flat, 2 do
    entries[#entries + 1] = { id = flat[position], at = tonumber(flat[position + 1]) }
  end
  return entries
end

---@param key string
---@param min number
---@return integer
local function countFrom(key, min)
  return Writes.read('ZCOUNT', key, digits(min), '+inf')
end

-- Bisects, as the run that ended the previous page may have left the index since.
---@param key string
---@param before Position
---@return integer
local function rankAfter(key, before)
  local low, high = countFrom(key, before.at + 1), countFrom(key, before.at)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if isOlder(entriesAt(key, middle, middle)[1], before) then
      high = middle
    else
      low = middle + 1
    end
  end
  return low
end

---@param query Query
---@param key string
---@param min? number
---@param max? number
---@return Source
local function indexSource(query, key, min, max)
  local rank = math.max(max and countFrom(key, max + 1) or 0, query.before and rankAfter(key, query.before) or 0)
  return {
    key = key,
    rank = rank,
    endRank = countFrom(key, min or -math.huge),
    entries = {},
    taken = 0,
  }
end

---@param query Query
---@return Source
local function runningSource(query)
  local entries, seen = {}, {}
  for _, task in ipairs(Attempts.leasedTasks()) do
    local run = not task.lease.stop and not seen[task.run] and Run.get(task.run)
    local entry = run and { id = run.id, at = run.scheduledAt }
    seen[task.run] = true
    entries[#entries + 1] = entry and (not query.before or isOlder(entry, query.before)) and entry or nil
  end
  table.sort(entries, function(a, b)
    return isOlder(b, a)
  end)
  return { entries = entries, taken = 0 }
end

---@return boolean
local function hasAllIndexes()
  return Format.version >= 2 and not Format.indexCursor
end

-- The smallest index that holds every open run that the query can match.
---@param query Query
---@return string
local function narrowestOpen(query)
  local keys = { query.schedule and Indexes.ofSchedule('open', query.schedule) or Indexes.all.open }
  if hasAllIndexes() then
    keys[#keys + 1] = query.job and Indexes.ofJob('open', query.job)
    for label, value in pairs(query.labels or Values.NONE) do
      keys[#keys + 1] = Indexes.ofLabel(label, value)
    end
  end
  table.sort(keys, function(a, b)
    return SortedSet.count(a) < SortedSet.count(b)
  end)
  return keys[1]
end

---@param query Query
---@return Source[]
local function openSources(query)
  local key = narrowestOpen(query)
  if query.state == 'running' then
    return { runningSource(query) }
  elseif not query.state or not hasAllIndexes() or SortedSet.count(key) <= SortedSet.count(Indexes.SHIFTED) then
    return { indexSource(query, key) }
  end
  -- Only a run with a `dueAt` can be on the other side of the present from its `scheduledAt`.
  local future, past = key, Indexes.SHIFTED
  if query.state == 'waiting' then
    future, past = past, future
  end
  return { indexSource(query, future, now + 1), indexSource(query, past, nil, now) }
end

---@param query Query
---@param bucket Bucket
---@return Source[]
local function finishedSources(query, bucket)
  if query.schedule then
    return { indexSource(query, Indexes.ofSchedule(bucket, query.schedule)) }
  end
  local schedules = query.job and hasAllIndexes() and Indexes.schedulesOf(bucket, query.job)
  if not schedules or Writes.read('SCARD', schedules) > MAX_SCHEDULES_MERGED then
    return { indexSource(query, Indexes.all[bucket]) }
  end
  local sources = { indexSource(query, Indexes.ofJob(bucket, query.job)) }
  for _, name in ipairs(Set.members(schedules)) do
    sources[#sources + 1] = indexSource(query, Indexes.ofSchedule(bucket, name))
  end
  return sources
end

---@param source Source
---@return Position?
local function headOf(source)
  if not source.entries[source.taken + 1] and source.key and source.rank < source.endRank then
    local count = math.min(math.max(4 * #source.entries, 4), 256, source.endRank - source.rank)
    source.entries, source.taken = entriesAt(source.key, source.rank, source.rank + count - 1), 0
    source.rank = source.rank + count
  end
  return source.entries[source.taken + 1]
end

---@param run Run
---@param query Query
---@return boolean
local function matches(run, query)
  for label, value in pairs(query.labels or Values.NONE) do
    if (run.labels or Values.NONE)[label] ~= value then
      return false
    end
  end
  return run.schedule == (query.schedule or run.schedule)
    and run.job == (query.job or run.job)
    and (not query.state or Run.shownState(run) == query.state)
end

-- Yields each candidate's position, with its run if that matches.
---@param query Query
---@return fun(): Position?, Run?
function Search.candidates(query)
  local sources = {}
  for _, bucket in ipairs(query.state and { BUCKETS[query.state] } or Indexes.BUCKETS) do
    for _, source in ipairs(bucket == 'open' and openSources(query) or finishedSources(query, bucket)) do
      source.bucket = bucket
      sources[#sources + 1] = headOf(source) and source or nil
    end
  end

  return function()
    local newest, from
    for _, source in ipairs(sources) do
      local head = headOf(source)
      if head and (not newest or isOlder(newest, head)) then
        newest, from = head, source
      end
    end
    if not newest then
      return nil
    end
    from.taken = from.taken + 1
    local run = Run.listedIn(from.key or Indexes.all.open, newest.id, function(listed)
      return Run.bucket(listed) == from.bucket
    end)
    return newest, run and matches(run, query) and run or nil
  end
end

return Search
