-- Gets a stalled schedule going: takes back what was decided about ticks that are still to come, so
-- that the producer decides them again. Those that have run stay done; see `enter` in ticks.lua.
--
--   in   name, by, succeeded? (the ticks within the stretches that a dry run gave); or name, dryRun
--   out  false unless it is stalled, or { stretches? } (of successes still to come, in a dry run)

local Runs = require('lifecycle.runs')
local Edits = require('model.edits')
local History = require('model.history')
local Indexes = require('model.indexes')
local PastRules = require('model.past-rules')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Stalls = require('model.stalls')
local Successes = require('model.successes')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

-- Ticks are whole seconds.
local present = Call.now - Call.now % 1000

local MAX_SETTLED = 250

-- The other reasons are an operator's choice, or say that the work has been done.
local DECIDED_BY_TIME =
  { Superseded = true, StartingDeadlineExceeded = true, AlreadyActive = true, Suspended = true, Excluded = true }

-- stylua: ignore
local TIMES = { 'createdAt', 'updatedAt', 'notBefore', 'ruleSince', 'ruleKnownAfter', 'ruleCheckedAt' }

---@param name string
local function takeBackSkips(name)
  local index = Indexes.ofSchedule('other', name)
  for _, entry in ipairs(Run.allListedIn(index, SortedSet.upTo(index, math.huge, SortedSet.ALL), Run.isFinished)) do
    if (entry.through or 0) > present and DECIDED_BY_TIME[entry.reason] and not entry.origin then
      if entry.scheduledAt > present then
        History.erase(entry)
      else
        -- Only the rule could say how many ticks are left in it.
        entry.through, entry.count = present, nil
        Run.save(entry)
      end
    end
  end
end

---@param name string
local function takeBackOpenTicks(name)
  local index = Indexes.ofSchedule('open', name)
  for _, run in
    ipairs(Run.allListedIn(index, SortedSet.range(index, present + 1, math.huge, SortedSet.ALL), Run.isOpen))
  do
    if Run.isTick(run) and run.attempts == 0 then
      Runs.takeBack(run)
    end
    -- One that is backing off holds the schedule's lock, and would do so until the clock had caught up.
    for _, task in ipairs(run.attempts > 0 and Task.allOf(run) or {}) do
      if task.readyAt then
        Transitions.makeReady(task, Call.now)
      end
    end
  end
end

---@param marks Watermarks
local function rewindWatermarks(marks)
  marks.floor, marks.since = present, math.min(marks.since, present)
  if (marks.lastSuccess or 0) > present then
    local index = Indexes.ofSchedule('succeeded', marks.name)
    local id = SortedSet.latest(index, present, 1)[1]
    marks.lastSuccess = id and SortedSet.score(index, id)
  end
  Watermarks.save(marks)
end

-- So that a change of zone, or a stretch of skips, knows of them as of any tick that ended early.
---@param schedule Schedule
---@param succeeded number[]
local function settle(schedule, succeeded)
  for _, at in ipairs(succeeded) do
    Schedule.markSettled(schedule, at)
  end
  for _, bucket in ipairs(Indexes.BUCKETS) do
    local index = Indexes.ofSchedule(bucket, schedule.name)
    for _, run in ipairs(Run.allListedIn(index, SortedSet.range(index, present + 1, math.huge, MAX_SETTLED))) do
      if Run.isTickId(run.id) then
        Schedule.markSettled(schedule, run.scheduledAt)
      end
    end
  end
end

---@param input { name: string, by: string, succeeded?: number[], dryRun?: true }
return Script.run(function(input)
  local name = input.name
  local schedule, marks = Schedule.get(name), Watermarks.get(name)
  if not schedule or not marks or not Stalls.endOf(marks) then
    return false
  elseif input.dryRun then
    return { stretches = Successes.beyond(marks, present) }
  end
  takeBackOpenTicks(name)
  takeBackSkips(name)
  settle(schedule, input.succeeded or {})
  if input.succeeded then
    Successes.narrowBeyond(marks, present, input.succeeded)
  end
  for _, field in ipairs(TIMES) do
    schedule[field] = schedule[field] and math.min(schedule[field], present)
  end
  if schedule.pause then
    schedule.pause.since = math.min(schedule.pause.since, present)
  end
  schedule.rewoundFrom = math.max(schedule.rewoundFrom or 0, schedule.cursor, marks.floor)
  -- The producer finds the real next tick.
  schedule.cursor, schedule.next, schedule.lastTick, schedule.wallClocks = present, present + 1, nil, nil
  Schedule.save(schedule)
  Schedule.wakeAt(name, present)
  rewindWatermarks(marks)
  PastRules.endBy(name, present)
  Stalls.clear(name)
  Edits.note(name, input.by, { action = 'rewound' })
  return {}
end)
