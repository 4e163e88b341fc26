-- Finds runs, in the order of their positions. It reads only the indexes and ranges that can hold
-- an answer, so that its cost follows the answer and not the backlog.

local Attempts = require('lifecycle.attempts')
local matches = require('lifecycle.run-filter')
local Indexes = require('model.indexes')
local Run = require('model.run')
local RunSource = require('model.run-source')
local Call = require('storage.call')
local Format = require('storage.format')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now = Values.digits, Call.now

-- The runs of a job with more schedules than this are looked for among all finished runs.
local MAX_SCHEDULES_MERGED = 100

-- The indexes by end are in another order, so each call must read and sort all that it wants of
-- them. It does that for up to this many runs.
local MAX_SORTED = 1000

local BUCKETS = {
  scheduled = 'open',
  waiting = 'open',
  running = 'open',
  succeeded = 'succeeded',
  failed = 'failed',
  skipped = 'other',
  cancelled = 'other',
}

---@class Query: Filter, Range

local Search = {
  -- How many candidates one call may look at.
  MAX_LOOKED_AT = 1000,
}

---@param query Query
---@param tasks (Task|false)[]
---@return Source
local function sourceOfTasks(query, tasks)
  local runs = {}
  for _, task in ipairs(tasks) do
    local run = task and Run.get(task.run)
    -- A leased task outlasts a run that was cancelled.
    runs[#runs + 1] = run and Run.isOpen(run) and run or nil
  end
  return RunSource.ofRuns(query, runs)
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
    keys[#keys + 1] = query.queue and Indexes.ofQueue(query.queue)
    keys[#keys + 1] = query.group and Indexes.ofGroup(query.group)
    keys[#keys + 1] = query.parent and Indexes.ofParent('open', query.parent)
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
  if query.state == 'running' then
    return { sourceOfTasks(query, Attempts.leasedTasks()) }
  end
  local key = narrowestOpen(query)
  local size = SortedSet.count(key)
  local min = math.max(query.since or -math.huge, query.state == 'scheduled' and now + 1 or -math.huge)
  local max = math.min(query.through or math.huge, query.state == 'waiting' and now or math.huge)
  if min > max then
    return {}
  elseif not hasAllIndexes() or size <= SortedSet.count(Indexes.SHIFTED) then
    return { RunSource.ofIndex(query, key) }
  end
  -- Only a run with a `dueAt` can be due within the bounds while its `scheduledAt` is outside them.
  local sources = { RunSource.ofIndex(query, key, min, max) }
  sources[#sources + 1] = min > -math.huge and RunSource.ofIndex(query, Indexes.SHIFTED, nil, min - 1) or nil
  sources[#sources + 1] = max < math.huge and RunSource.ofIndex(query, Indexes.SHIFTED, max + 1) or nil
  return sources
end

-- The job and the schedules whose indexes hold all that the query can match, if they are known and few.
---@param query Query
---@param bucket Bucket
---@return Run[]? # Each has only its `job` or its `schedule`.
local function ownersOf(query, bucket)
  if query.schedule then
    return { { schedule = query.schedule } }
  end
  local schedules = query.job and hasAllIndexes() and Indexes.schedulesOf(bucket, query.job)
  if not schedules or Writes.read('SCARD', schedules) > MAX_SCHEDULES_MERGED then
    return nil
  end
  local owners = { { job = query.job } }
  for _, name in ipairs(Set.members(schedules)) do
    owners[#owners + 1] = { schedule = name }
  end
  return owners
end

-- The runs that finished within the query's bounds, if they are few.
---@param query Query
---@param bucket Bucket
---@param owners Run[]
---@return Source?
local function endedSource(query, bucket, owners)
  local min, max, count = query.since or -math.huge, query.through or math.huge, 0
  for _, owner in ipairs(owners) do
    count = count + Writes.read('ZCOUNT', Indexes.byEnd(bucket, owner), digits(min), digits(max))
  end
  if count > MAX_SORTED then
    return nil
  end
  local runs = {}
  for _, owner in ipairs(owners) do
    local key = Indexes.byEnd(bucket, owner)
    for _, run in ipairs(Run.allListedIn(key, SortedSet.range(key, min, max, MAX_SORTED), Run.isFinished)) do
      runs[#runs + 1] = Run.bucket(run) == bucket and run or nil
    end
  end
  return RunSource.ofRuns(query, runs)
end

---@param query Query
---@param bucket Bucket
---@return Source[]
local function finishedSources(query, bucket)
  if query.parent and hasAllIndexes() then
    return { RunSource.ofIndex(query, Indexes.ofParent(bucket, query.parent)) }
  end
  local owners = ownersOf(query, bucket)
  if not owners then
    return { RunSource.ofIndex(query, Indexes.all[bucket]) }
  end
  local ended = (query.since or query.through) and endedSource(query, bucket, owners)
  if ended then
    return { ended }
  end
  local sources = {}
  for index, owner in ipairs(owners) do
    sources[index] = RunSource.ofIndex(query, Indexes.ofOwner(bucket, owner))
  end
  return sources
end

---@param query Query
---@return Bucket[]
local function bucketsOf(query)
  local bucket = BUCKETS[query.state]
  if query.unfinished then
    return (bucket or 'open') == 'open' and { 'open' } or {}
  end
  return bucket and { bucket } or Indexes.BUCKETS
end

-- Yields each candidate's position, with its run if that matches.
---@param query Query
---@return fun(): Position?, Run?
function Search.candidates(query)
  local sources, comesFirst = {}, RunSource.orderOf(query)
  for _, bucket in ipairs(bucketsOf(query)) do
    for _, source in ipairs(bucket == 'open' and openSources(query) or finishedSources(query, bucket)) do
      source.bucket = bucket
      sources[#sources + 1] = RunSource.head(source) and source or nil
    end
  end

  return function()
    local first, from
    for _, source in ipairs(sources) do
      local head = RunSource.head(source)
      if head and (not first or comesFirst(head, first)) then
        first, from = head, source
      end
    end
    if not first then
      return nil
    end
    from.taken = from.taken + 1
    local run = Run.listedIn(from.key or Indexes.all[from.bucket], first.id, function(listed)
      return Run.bucket(listed) == from.bucket
    end)
    return first, run and matches(run, query) and run or nil
  end
end

return Search
