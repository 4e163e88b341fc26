-- Records outcomes, and keeps finished runs within their limits. Nothing that decides whether a run
-- may start reads history, so trimming it is always safe.

local constants = require('constants')
local AttemptLog = require('model.attempt-log')
local Downstream = require('model.downstream')
local Events = require('model.events')
local Expiry = require('model.expiry')
local Incidents = require('model.incidents')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Receipts = require('model.receipts')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Stats = require('model.stats')
local Steps = require('model.steps')
local Successes = require('model.successes')
local Tombstones = require('model.tombstones')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now, outcomes = Values.digits, Call.now, Script.outcomes

-- A limit that has been lowered is reached in steps of this many, beyond the runs just added.
local EXTRA_TRIMMED = 100

local TOMBSTONES_A_CALL = 20

local LIMIT_OPTIONS = { succeeded = 'successfulJobsHistoryLimit', failed = 'failedJobsHistoryLimit' }

local History = {}

-- The limit of each index that has grown in this call.
---@type table<string, integer>
local limits = {}

-- Removes all trace of a run.
---@param run Run
function History.erase(run)
  local bucket = Run.bucket(run)
  Indexes.remove(run, bucket)
  if run.finishedAt then
    SortedSet.remove(Indexes.byEnd(bucket, run), run.id)
    Queues.discardJobsOf(run)
    Expiry.clear(run)
  end
  Run.dropWork(run)
  Run.delete(run.id)
  AttemptLog.erase(run)
  Steps.erase(run)
  RetryChain.leave(run)
  Successes.noteTrimmed(run)
end

---@param run Run
local function forget(run)
  Receipts.leave(run)
  if run.schedule then
    Downstream.keepResult(run)
  end
  History.erase(run)
end

---@param byEnd string
local function trim(byEnd)
  local ids = SortedSet.surplus(byEnd, limits[byEnd], #outcomes + EXTRA_TRIMMED)
  Run.prefetch(ids)
  for index = 1, #ids do
    local run = Run.listedIn(byEnd, ids[index], Run.isFinished)
    if run then
      forget(run)
    end
  end
end

-- Erases about `limit` runs whose time to live is over.
---@param limit integer
function History.expire(limit)
  local ids = Expiry.takeDue(limit)
  Run.prefetch(ids)
  for _, id in ipairs(ids) do
    local run = Run.listedIn(Expiry.RUNS, id, Run.isFinished)
    if run then
      Incidents.expired(run)
      forget(run)
    end
  end
  Tombstones.expire(TOMBSTONES_A_CALL)
end

-- What a tick that was skipped as `UpstreamFailed` has to have in common with its neighbour.
---@param run Run
---@return string?
local function upstreamCause(run)
  for _, tick in ipairs(run.reason == 'UpstreamFailed' and run.upstreams or Values.NONE) do
    if tick.state and tick.state ~= 'pending' and tick.state ~= 'succeeded' then
      return tick.id or tick.state .. ':' .. tick.name
    end
  end
end

-- Makes one stretch of two, if they are neighbours. A tick that has been retried keeps an entry of
-- its own, for the retry to point at.
---@param earlier? Run
---@param later? Run
---@return Run?
local function merge(earlier, later)
  if
    earlier
    and later
    and earlier.through
    and earlier.through == later.previous
    and earlier.reason == later.reason
    and upstreamCause(earlier) == upstreamCause(later)
    and not (earlier.origin or later.origin)
  then
    earlier.through = later.through
    earlier.count = earlier.count and later.count and earlier.count + later.count
    earlier.finishedAt = now
    forget(later)
    return earlier
  end
end

-- Joins skipped ticks to the stretches on either side, and returns the entry that holds them.
---@param entry Run
---@return Run
local function joinStretches(entry)
  local index = Indexes.ofOwner('other', entry)
  local before = SortedSet.latest(index, entry.scheduledAt - 1, 1)[1]
  local after = SortedSet.range(index, entry.scheduledAt + 1, math.huge, 1)[1]
  entry = merge(before and Run.listedIn(index, before, Run.isFinished), entry) or entry
  return merge(entry, after and Run.listedIn(index, after, Run.isFinished)) or entry
end

---@param run Run
local function announce(run)
  -- See decodeOutcome in partition.ts. Every run has one, and a list costs a third of what a map does.
  -- stylua: ignore
  outcomes[#outcomes + 1] = {
    run.id, run.job or run.kind, run.queue, run.state, run.reason or false, digits(run.attempts),
    run.startedAt and digits(now - run.startedAt) or false, run.count,
  }
  Events.note(run)
  RetryChain.noteClosed(run)
  if run.state == 'failed' then
    local outcome = outcomes[#outcomes]
    outcome[8], outcome[9] = 1, { schedule = run.schedule, labels = run.labels, error = Receipts.of(run).error }
    Incidents.failed(run)
  elseif run.state == 'succeeded' then
    Incidents.resolve(run)
  end
  if run.oneOff then
    Schedule.noteOutcome(run)
  end
end

-- Gives a run, or a stretch of ticks that never became runs, its one outcome.
---@param run Run
---@param state Outcome
---@param reason? string
---@param counted? integer For a stretch that is too long to have a `count`; see Step in ticks.lua.
function History.record(run, state, reason, counted)
  run.state, run.reason, run.finishedAt = state, reason, now
  local bucket = Run.bucket(run)
  local limit = run.policy[LIMIT_OPTIONS[bucket]]
    or constants.DEFAULTS.history[run.schedule and 'schedule' or 'job'][bucket]
  local ttlMs = Values.millis(Run.option(run, 'ttlSecondsAfterFinished'))
  local byEnd = Indexes.byEnd(bucket, run)
  if limits[byEnd] and limits[byEnd] ~= limit then
    trim(byEnd)
  end

  if state == 'skipped' and Run.isTick(run) and not run.through then
    run.through, run.count = run.scheduledAt, 1
  end
  announce(run)
  Stats.count(run, run.count or counted or 1)
  if run.schedule then
    Successes.noteOutcome(run)
  end
  -- The policy that it was given stays, for a retry.
  run.policy = run.givenPolicy or run.policy
  if run.through then
    Run.dropWork(run)
    run = joinStretches(run)
  elseif run.previous and (state == 'succeeded' or run.scheduledAt > now) then
    -- Otherwise it stays, for the success of a retry to join the stretch before it.
    run.previous = nil
  end
  Run.save(run)
  Indexes.add(run, bucket)
  SortedSet.add(byEnd, run.id, now)
  Expiry.set(run, byEnd, ttlMs)
  limits[byEnd] = limit
end

Writes.beforeCommit(function()
  for byEnd in pairs(limits) do
    trim(byEnd)
  end
end)

return History
