-- Ends a schedule's definition and begins its next, so that an edit acts from now on and never on
-- the past.

local Answers = require('lifecycle.answers')
local CatchUp = require('lifecycle.catch-up')
local Runs = require('lifecycle.runs')
local Ticks = require('lifecycle.ticks')
local Backlog = require('model.backlog')
local CalendarsAndWindows = require('model.calendars-and-windows')
local Downstream = require('model.downstream')
local History = require('model.history')
local Indexes = require('model.indexes')
local PastRules = require('model.past-rules')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Hash = require('storage.hash')
local SortedSet = require('storage.sorted-set')

local now = Call.now

---@class StartRun
---@field id string
---@field at number
---@field template Template
---@field suspended? boolean
---@field oneOff? boolean

---@class NewDefinition See Change in schedules.ts.
---@field definition string JSON.
---@field anchors table
---@field next? number
---@field wakeAt? number
---@field pause? Pause
---@field notBefore? number
---@field exceptions? table<string, Exception> Added to those that it has.
---@field withdrawn? number[] The ticks whose exceptions go.
---@field restaged? { step: Step, template: Template }
---@field handover? string JSON.
---@field ruleKnownAfter? number
---@field cutoverAt? string
---@field uses? string[]
---@field after? string[]
---@field startAt number
---@field startTemplate? Template For a start run that is still waiting for `startAt`.
---@field startRun? StartRun

local Definitions = {}

-- Takes back the unstarted ticks whose own time is after the boundary.
---@param schedule Schedule
---@param boundary number
local function takeBackTicks(schedule, boundary)
  local open, first = Indexes.ofSchedule('open', schedule.name), true
  local ids = SortedSet.range(open, boundary + 1, math.huge, SortedSet.ALL)
  for _, run in ipairs(Run.allListedIn(open, ids, Run.isOpen)) do
    local unstarted = Run.isTick(run) and run.attempts == 0
    if unstarted and first then
      schedule.lastTick, first = run.previous, false
    end
    if unstarted and Run.due(run) > now then
      Runs.takeBack(run)
    else
      if unstarted then
        -- Moved ahead of its time and already due, it is no longer just staged.
        Schedule.markSettled(schedule, run.scheduledAt)
      end
      -- The next rule may have ticks between this one and the one before it.
      run.previous = nil
      Run.save(run)
    end
  end
end

-- What fell due during a pause must be skipped while that pause is still on record. That can be a
-- tick or the start run, so a backfill's runs, which may be very many, are not even read.
---@param schedule Schedule
local function skipPaused(schedule)
  local ids = Backlog.between(schedule.name, schedule.pause.since, now)
  for _, id in ipairs(ids) do
    if Run.isTickId(id) then
      Runs.enforce(Run.get(id))
    end
  end
  for _, id in
    ipairs(schedule.startRunAt and Backlog.between(schedule.name, schedule.startRunAt, schedule.startRunAt) or {})
  do
    Runs.enforce(Run.get(id))
  end
end

-- Draws the boundary between two definitions: every tick up to it is in the ledger under the old one,
-- and no later tick is. It is never below the floor, the latest tick started or skipped, so an edit
-- cannot repeat a tick even after the clock was set back.
---@param schedule Schedule
---@param overdue? { plan: Plan, template: Template } The due ticks that no producer has reached.
function Definitions.close(schedule, overdue)
  local marks = Schedule.watermarks(schedule)
  if overdue then
    if schedule.next and schedule.next <= now and not overdue.plan.steps[1] then
      -- Its rule could not be read. The ticks that are lost must not pass for part of a stretch.
      schedule.lastTick = nil
    end
    Ticks.follow(schedule, overdue.plan, overdue.template)
  end
  local produced = schedule.next and schedule.next - 1 or now
  local boundary = math.max(math.min(now, produced), marks.floor)
  takeBackTicks(schedule, boundary)
  if schedule.pause then
    skipPaused(schedule)
  end
  schedule.cursor = boundary
  Watermarks.raiseFloor(schedule.name, boundary)
  CatchUp.apply(schedule.name)
  Answers.retract(schedule.name)
end

-- Puts the rule of a definition that has just been closed among the schedule's past rules.
---@param schedule Schedule
---@param version string
function Definitions.retireRule(schedule, version)
  local settled = {}
  for tick, exception in pairs(schedule.exceptions or {}) do
    settled[#settled + 1] = exception.settled and tonumber(tick)
  end
  PastRules.add(schedule.name, {
    version = version,
    since = schedule.ruleSince,
    ['until'] = schedule.cursor,
    endedAt = now,
    backfilled = schedule.backfilled,
    settled = settled[1] and settled,
  })
  schedule.ruleSince, schedule.backfilled = schedule.cursor, nil
end

---@param schedule Schedule
---@param start StartRun
---@param at number
local function openStartRun(schedule, start, at)
  local run = Run.new(start.id, start.at, start.template, schedule.name)
  run.awaitsStart = start.at > at or nil
  schedule.startRunAt = run.awaitsStart and not start.suspended and start.at or nil
  if start.oneOff then
    run.oneOff, schedule.oneOff = true, { run = run.id }
  end
  if start.suspended then
    History.record(run, 'skipped', 'Suspended')
  else
    Runs.open(run, start.template.work)
  end
end

-- A start run that is still waiting for `startAt` follows an edit, or goes if none is wanted now.
---@param schedule Schedule
---@param to NewDefinition
local function reviseStartRun(schedule, to)
  local template = to.startTemplate
  schedule.startRunAt = nil
  local extras = Backlog.extras(schedule.name)
  for _, run in
    ipairs(Run.allListedIn(extras, SortedSet.range(extras, now + 1, math.huge, SortedSet.ALL), Backlog.holds))
  do
    if run.awaitsStart then
      Runs.takeBack(run)
    end
    if run.awaitsStart and template then
      local revised = Run.new(run.id, math.max(to.startAt, now), template, schedule.name)
      revised.awaitsStart, revised.oneOff, schedule.startRunAt = true, run.oneOff, revised.scheduledAt
      RetryChain.rejoin(revised)
      Runs.open(revised, template.work)
    end
  end
end

---@param schedule Schedule
---@param to NewDefinition
---@param at number When the caller decided on it.
function Definitions.open(schedule, to, at)
  schedule.anchors, schedule.next, schedule.updatedAt = to.anchors, to.next, at
  schedule.pause, schedule.notBefore, schedule.wallClocks = to.pause, to.notBefore, nil
  schedule.handover, schedule.ruleKnownAfter = to.handover, to.ruleKnownAfter
  schedule.ruleCheckedAt = at ~= schedule.createdAt and at or nil
  Schedule.halt(schedule, nil)
  for _, tick in ipairs(to.withdrawn or {}) do
    if schedule.exceptions and not (schedule.exceptions[tostring(tick)] or {}).settled then
      schedule.exceptions[tostring(tick)] = nil
    end
  end
  for tick, exception in pairs(to.exceptions or {}) do
    schedule.exceptions = schedule.exceptions or {}
    -- The tick may have started, moved ahead of its time, since the caller looked.
    if not (schedule.exceptions[tick] or {}).settled then
      schedule.exceptions[tick] = exception
    end
  end
  if to.restaged then
    Ticks.restage(schedule, to.restaged.step, to.restaged.template)
  end
  if to.cutoverAt and to.cutoverAt ~= schedule.cutoverAt then
    schedule.cutoverAt = to.cutoverAt
    Hash.set(Call.key('cutovers'), schedule.owner, to.cutoverAt)
  end
  CalendarsAndWindows.setUses(schedule, to.uses)
  Downstream.setUpstreams(schedule, to.after)
  Hash.set(Schedule.DEFINITIONS, schedule.name, to.definition)
  Schedule.wakeAt(schedule.name, to.wakeAt)
  if to.startRun then
    openStartRun(schedule, to.startRun, at)
  else
    reviseStartRun(schedule, to)
  end
end

return Definitions
