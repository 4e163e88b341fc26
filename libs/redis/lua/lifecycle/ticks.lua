-- Enters a schedule's ticks in the ledger, as planTicks in plan.ts has decided them.

local Upstream = require('gates.upstream')
local Answers = require('lifecycle.answers')
local Runs = require('lifecycle.runs')
local History = require('model.history')
local Indexes = require('model.indexes')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Successes = require('model.successes')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

---@class Step A run, or with `skip`, a stretch of ticks that get none.
---@field at number
---@field dueAt? number
---@field exemptFromCatchUp? true
---@field pendingSkip? string
---@field skip? string
---@field through? number
---@field count? integer
---@field counted? integer In place of `count`, for statistics: how many ticks there are at least.

---@class Plan
---@field from number The cursor that it continues from.
---@field cursor number
---@field next? number
---@field wakeAt? number
---@field wallClocks? table<string, number>
---@field movesBack? true
---@field steps Step[]

local Ticks = {}

-- Drops the exceptions for ticks that are past and in the ledger. The floor takes over from them.
---@param schedule Schedule
local function forgetExceptions(schedule)
  for text in pairs(schedule.exceptions or Values.NONE) do
    local at = tonumber(text) --[[@as number]]
    if at <= math.min(Call.now, schedule.cursor) then
      schedule.exceptions[text] = nil
      Watermarks.raiseFloor(schedule.name, at)
    end
  end
end

-- Whether a tick had its outcome before the schedule was rewound, though it has no run of its own.
---@param schedule Schedule
---@param step Step
---@return boolean
local function wasDoneAhead(schedule, step)
  if step.at > schedule.rewoundFrom or step.skip and (step.through > step.at or step.skip == 'Excluded') then
    return false
  end
  local index = Indexes.ofSchedule('other', schedule.name)
  local id = SortedSet.latest(index, step.at, 1)[1]
  local skipped = id and Run.listedIn(index, id)
  return skipped and (skipped.through or 0) >= step.at
    or Successes.stretchAround(Schedule.watermarks(schedule), step.at) ~= nil
end

---@param schedule Schedule
---@param step Step
---@param template Template
---@param movesBack? true
local function enter(schedule, step, template, movesBack)
  local id = Schedule.tickId(schedule.name, step.at)
  local exception = not step.skip and schedule.exceptions and schedule.exceptions[tostring(step.at)]
  -- The id can be taken if the schedule was removed and made anew.
  if exception and exception.settled or Run.get(id) or schedule.rewoundFrom and wasDoneAhead(schedule, step) then
    return
  end
  local run = Run.new(id, step.at, template, schedule.name)
  run.catchUpLimit, run.previous = template.catchUpLimit, schedule.lastTick
  if step.skip then
    run.through, run.count, run.summary = step.through, step.count, nil
    Watermarks.raiseFloor(schedule.name, step.through)
    if step.skip == 'Excluded' and not movesBack then
      Successes.noteNeedless(run)
    end
    History.record(run, 'skipped', step.skip, step.counted)
  else
    local deadline = template.startingDeadlineSeconds
    run.dueAt, run.exemptFromCatchUp, run.pendingSkip = step.dueAt, step.exemptFromCatchUp, step.pendingSkip
    run.startBy = deadline and Run.due(run) + Values.millis(deadline)
    if Run.due(run) > math.max(step.at, Call.now) then
      Watermarks.noteDelayed(schedule.name, step.dueAt)
    end
    RetryChain.rejoin(run)
    Upstream.attach(run, not step.pendingSkip and schedule.after or nil)
    Runs.open(run, template.work)
  end
end

-- Moves the cursor and enters each tick that it passes, as one step. The caller saves the schedule.
---@param schedule Schedule
---@param plan Plan
---@param template Template
function Ticks.follow(schedule, plan, template)
  local skips = false
  for _, step in ipairs(plan.steps) do
    enter(schedule, step, template, plan.movesBack)
    schedule.lastTick = step.through or step.at
    skips = skips or step.skip ~= nil
  end
  schedule.cursor, schedule.next, schedule.wallClocks = plan.cursor, plan.next, plan.wallClocks
  if schedule.rewoundFrom and schedule.rewoundFrom < Call.now and schedule.rewoundFrom <= plan.cursor then
    schedule.rewoundFrom = nil
  end
  forgetExceptions(schedule)
  if skips then
    Answers.noteOutcomes(schedule.name, plan.from + 1, plan.cursor)
  end
end

-- Enters anew a tick whose own time has passed but that is not due yet, as an operator has moved it.
---@param schedule Schedule
---@param step Step
---@param template Template
function Ticks.restage(schedule, step, template)
  local run = Run.get(Schedule.tickId(schedule.name, step.at))
  if run and Run.shownState(run) == 'scheduled' then
    local lastTick = schedule.lastTick
    Runs.takeBack(run)
    if schedule.exceptions then
      schedule.exceptions[tostring(step.at)] = nil
    end
    schedule.lastTick = run.previous
    enter(schedule, step, template)
    schedule.lastTick = lastTick
  end
end

return Ticks
