-- The sorted sets that list runs by `scheduledAt`, one family for each bucket.
--
-- Format 2 adds what lets a search pass over a backlog. Open runs are also listed by job, queue,
-- group and label, and those with a `dueAt` by themselves. Children are listed by parent. To list
-- every finished tick by its job would make history a quarter larger, so for those a job has only
-- the set of the schedules to look in.

local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')

local key = Call.key

local MAX_SEARCHED = 1000

local Indexes = {
  ---@type Bucket[]
  BUCKETS = { 'open', 'succeeded', 'failed', 'other' },
  SHIFTED = key('runs', 'open', 'shifted'),
}

local BY_END = { succeeded = 'ended-succeeded', failed = 'ended-failed', other = 'ended-other' }

local RUNS = key('runs', '')

---@type table<Bucket, string>
Indexes.all = {}
for _, bucket in ipairs(Indexes.BUCKETS) do
  Indexes.all[bucket] = key('runs', bucket)
end

---@param bucket string
---@param name string
---@return string
function Indexes.ofSchedule(bucket, name)
  return RUNS .. bucket .. ':schedule:' .. name
end

-- By job and bucket. A batch is mostly of one job, and a key takes longer to build than to look up.
---@type table<string, table<string, string>>
local jobKeys = {}

---@param bucket string
---@param job string
---@return string
function Indexes.ofJob(bucket, job)
  local keys = jobKeys[job]
  if not keys then
    keys = {}
    jobKeys[job] = keys
  end
  local found = keys[bucket]
  if not found then
    found = RUNS .. bucket .. ':job:' .. job
    keys[bucket] = found
  end
  return found
end

-- A schedule's runs count together; enqueued runs count by job.
---@param bucket string
---@param run Run
---@return string
function Indexes.ofOwner(bucket, run)
  return run.schedule and Indexes.ofSchedule(bucket, run.schedule) or Indexes.ofJob(bucket, run.job)
end

-- The index of a finished run's like by when they ended. Trimming goes by that, or a retry of old
-- work would be the first to go.
---@param bucket Bucket
---@param run Run
---@return string
function Indexes.byEnd(bucket, run)
  return Indexes.ofOwner(BY_END[bucket], run)
end

---@param queue string
---@return string
function Indexes.ofQueue(queue)
  return RUNS .. 'open:queue:' .. queue
end

-- In whatever queue.
---@param group string
---@return string
function Indexes.ofGroup(group)
  return RUNS .. 'open:group:' .. group
end

---@param bucket Bucket
---@param parent string
---@return string
function Indexes.ofParent(bucket, parent)
  return RUNS .. bucket .. ':parent:' .. parent
end

---@param label string
---@param value string
---@return string
function Indexes.ofLabel(label, value)
  return key('runs:open:label', #label, label, value)
end

---@param bucket Bucket
---@param job string
---@return string
function Indexes.schedulesOf(bucket, job)
  return RUNS .. bucket .. ':schedules-of:' .. job
end

---@param change fun(key: string, id: string, score: number)
---@param run Run
---@param bucket Bucket
local function apply(change, run, bucket)
  local id, at = run.id, run.scheduledAt
  change(Indexes.all[bucket], id, at)
  change(Indexes.ofOwner(bucket, run), id, at)
  if Format.version < 2 then
    return
  end
  if run.parent then
    change(Indexes.ofParent(bucket, run.parent), id, at)
  end
  if bucket ~= 'open' then
    return
  end
  change(Indexes.ofQueue(run.queue), id, at)
  if run.group then
    change(Indexes.ofGroup(run.group), id, at)
  end
  if run.schedule and run.job then
    change(Indexes.ofJob(bucket, run.job), id, at)
  end
  if run.dueAt then
    change(Indexes.SHIFTED, id, at)
  end
  if run.labels then
    for label, value in pairs(run.labels) do
      change(Indexes.ofLabel(label, value), id, at)
    end
  end
end

-- Calls a function for each of a run's entries.
Indexes.each = apply

---@param run Run
---@param bucket Bucket
function Indexes.add(run, bucket)
  apply(SortedSet.add, run, bucket)
  if bucket ~= 'open' and run.schedule and run.job and Format.version >= 2 then
    Set.add(Indexes.schedulesOf(bucket, run.job), run.schedule)
  end
end

-- Whether the schedule may still have a run of this one's job in the bucket. The oldest is nearly
-- always one. Among very many runs, it is cheaper to say yes than to make sure.
---@param run Run
---@param bucket Bucket
---@return boolean
local function hasMoreOfJob(run, bucket)
  local index = Indexes.ofOwner(bucket, run)
  for _, limit in ipairs({ 1, MAX_SEARCHED }) do
    for position, id in ipairs(SortedSet.upTo(index, math.huge, limit)) do
      if position == MAX_SEARCHED or (Run.listedIn(index, id) or run).job == run.job then
        return true
      end
    end
  end
  return false
end

---@param run Run
---@param bucket Bucket
function Indexes.remove(run, bucket)
  apply(SortedSet.remove, run, bucket)
  if bucket ~= 'open' and run.schedule and run.job and Format.version >= 2 and not hasMoreOfJob(run, bucket) then
    Set.remove(Indexes.schedulesOf(bucket, run.job), run.schedule)
  end
end

return Indexes
