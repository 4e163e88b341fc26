-- An upstream's side of gates/upstream.lua: says what has become of a tick to the runs that ask.

local standingOf = require('lifecycle.standing')
local Downstream = require('model.downstream')
local Indexes = require('model.indexes')
local Partitions = require('model.partitions')
local Receipts = require('model.receipts')
local Relay = require('model.relay')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Watermarks = require('model.watermarks')
local SortedSet = require('storage.sorted-set')

-- Of one instant and one bucket.
local MAX_SEARCHED = 100

-- Each is sent the result, so this keeps one delivery short.
local RUNS_A_NOTICE = 50

---@class Answer: UpstreamTick One without a `state` tells the run to ask again.
---@field result? string JSON.
---@field before? number To ask for the latest tick before this, as those from here on were no work.

local Answers = {}

-- The latest run of a tick's work that is in one of these buckets.
---@param name string
---@param at number
---@param ... Bucket
---@return Run?
local function latestRun(name, at, ...)
  local id, latest = Schedule.tickId(name, at), nil
  for _, bucket in ipairs({ ... }) do
    local index = Indexes.ofSchedule(bucket, name)
    for _, run in ipairs(Run.allListedIn(index, SortedSet.range(index, at, at, MAX_SEARCHED))) do
      local isLater = not latest or (run.finishedAt or 0) >= (latest.finishedAt or 0)
      latest = (run.origin or run.id) == id and isLater and run or latest
    end
  end
  return latest
end

---@param name string
---@param at number
---@return Run?
local function skipOf(name, at)
  local id = SortedSet.latest(Indexes.ofSchedule('other', name), at, 1)[1]
  local entry = id and Run.get(id)
  return entry and (entry.through or 0) >= at and entry or nil
end

---@param schedule Schedule
---@param tick PastTick
---@return Answer
function Answers.about(schedule, tick)
  local name, at = schedule.name, tick.at
  local id, skip = Schedule.tickId(name, at), skipOf(name, at)
  -- The rule alone does not tell of a tick that was too late to be moved to an earlier day.
  if skip and (skip.reason == 'Excluded' or skip.reason == 'AlreadyFired') and not RetryChain.exists(id) then
    return { name = name, before = at }
  end
  local standing = standingOf(name, tick)
  if standing == 'succeeded' then
    local run = latestRun(name, at, 'succeeded')
    local done = run and { id = run.id, result = Receipts.of(run).result } or Downstream.keptResult(name, at) or {}
    return { name = name, state = 'succeeded', at = at, id = done.id or id, result = done.result }
  elseif standing == 'unfinished' then
    return { name = name, state = 'pending', at = at, id = (latestRun(name, at, 'open') or {}).id or id }
  end
  local run = latestRun(name, at, 'other', 'failed') or skip
  if run then
    return { name = name, state = run.state, at = at, id = run.id, reason = run.reason }
  end
  return { name = name, state = at <= schedule.createdAt and 'missing' or 'unknown', at = at }
end

---@param answer Answer
---@param ids string[]
function Answers.send(answer, ids)
  local byPartition = {}
  for _, id in ipairs(ids) do
    if answer.state == 'pending' then
      Downstream.addWaiter(answer.name, id, answer.at)
    else
      Downstream.dropWaiter(answer.name, id)
    end
    local partition = Partitions.ofRun(id)
    byPartition[partition] = byPartition[partition] or {}
    table.insert(byPartition[partition], id)
  end
  for partition, own in pairs(byPartition) do
    for first = 1, #own, RUNS_A_NOTICE do
      local some = { unpack(own, first, math.min(first + RUNS_A_NOTICE - 1, #own)) }
      Relay.sendApart(partition, { 'answer', answer, some })
    end
  end
end

---@param name string
---@return boolean
local function isAwaited(name)
  local marks = Watermarks.get(name)
  return marks ~= nil and marks.awaited == true
end

-- Tells the runs that wait for any tick in a range, if its work has now ended one way or another.
---@param name string
---@param from number
---@param to number
function Answers.noteOutcomes(name, from, to)
  local schedule = isAwaited(name) and Schedule.get(name)
  if not schedule then
    return
  end
  local waiters = Downstream.waitersOf(name)
  ---@type string?
  local first = SortedSet.range(waiters, from, to, 1)[1]
  while first do
    local at = SortedSet.score(waiters, first) --[[@as number]]
    local answer = Answers.about(schedule, { at = at })
    if answer.state ~= 'pending' then
      Answers.send(answer, SortedSet.range(waiters, at, at, SortedSet.ALL))
    end
    first = at < to and SortedSet.range(waiters, at + 1, to, 1)[1] or nil
  end
end

-- For a schedule that is edited or removed: the ticks that runs wait for may no longer be its latest.
---@param name string
function Answers.retract(name)
  if isAwaited(name) then
    Answers.send({ name = name }, SortedSet.upTo(Downstream.waitersOf(name), math.huge, SortedSet.ALL))
  end
end

return Answers
