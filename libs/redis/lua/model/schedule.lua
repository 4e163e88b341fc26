-- A schedule's state. Its definition is kept apart, as text that only TypeScript reads.

local Backlog = require('model.backlog')
local Run = require('model.run')
local Stalls = require('model.stalls')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Records = require('storage.records')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local key, now = Call.key, Call.now

---@alias Exception { skip?: true, dueAt?: number, settled?: true }
---@alias Pause { since: number, until?: number, note?: string }

---@class Schedule See StoredSchedule in schedules.ts.
---@field name string
---@field owner? string
---@field revision? integer
---@field createdAt number
---@field updatedAt? number
---@field cursor number Every tick up to here is in the ledger.
---@field next? number The first tick after that.
---@field lastTick? number The last tick up to it.
---@field wallClocks? table<string, number>
---@field anchors? table
---@field ruleSince? number The boundary between its rule and the one before, if there was one.
---@field ruleKnownAfter? number
---@field ruleCheckedAt? number
---@field handover? string JSON.
---@field backfilled? number The latest tick from before its creation that was backfilled under this rule.
---@field pause? Pause
---@field notBefore? number
---@field exceptions? table<string, Exception> By tick.
---@field halted? string
---@field rewoundFrom? number Ticks up to here may have run while Redis's clock was ahead.
---@field cutoverAt? string
---@field uses? string[] The calendars and windows that it names.
---@field after? string[] Its upstreams.
---@field startRunAt? number
---@field oneOff? { run: string, state?: string, reason?: string }

local REPLY_BYTES = 2 * 1024 * 1024

local MAX_STAGED_READ = 50

local SHAPE = { owner = 'string', revision = 'number', createdAt = 'number', cursor = 'number', anchors = 'table' }

-- JSON, as TypeScript reads these by the thousand.
local stored = Records.open(key('schedules'), Records.mapCodec('name', cjson.encode, cjson.decode, SHAPE))

local Schedule = {
  DEFINITIONS = key('definitions'),
  DUE = key('due'),
  HALTED = key('halted'),
  NAMES = key('names'),
  ---@type fun(name: string): Schedule?
  get = stored.get,
  prefetch = stored.prefetch,
  ---@type fun(schedule: Schedule)
  save = stored.save,
  delete = stored.delete,
}

---@param name string
---@return boolean
function Schedule.exists(name)
  return Hash.has(Schedule.DEFINITIONS, name)
end

-- If they have been lost they are made anew, and it is unknown what has succeeded so far.
---@param schedule Schedule
---@return Watermarks
function Schedule.watermarks(schedule)
  local marks = Watermarks.get(schedule.name)
  if not marks then
    marks = Watermarks.create(schedule.name, schedule.createdAt)
    marks.floor = math.max(marks.floor, math.min(now, schedule.cursor))
    Watermarks.markUnknown(marks, 'again', 0, math.max(now, schedule.cursor))
  end
  return marks
end

-- As many of the first names as have definitions that fit in one reply, and at least one.
---@param names string[]
---@return string[]
function Schedule.fittingReply(names)
  local bytes = 0
  for index, name in ipairs(names) do
    bytes = bytes + Writes.read('HSTRLEN', Schedule.DEFINITIONS, name)
    if bytes > REPLY_BYTES then
      return { unpack(names, 1, index) }
    end
  end
  return names
end

-- The ticks whose own time has passed but that are not due yet. Only their runs know when they are.
---@param marks Watermarks?
---@return table[]|false # See StagedTick in scripts/schedules.ts.
local function stagedTicks(marks)
  if not marks or (marks.delayedUntil or 0) <= now then
    return false
  end
  local ticks, ids = {}, Backlog.between(marks.name, now + 1, math.huge, MAX_STAGED_READ)
  Run.prefetch(ids)
  for _, id in ipairs(ids) do
    local run = Run.get(id)
    if run and Run.isTick(run) and run.scheduledAt <= now then
      ticks[#ticks + 1] = {
        at = run.scheduledAt,
        dueAt = run.dueAt,
        skipped = run.pendingSkip and true,
        postponed = not run.pendingSkip and run.exemptFromCatchUp or nil,
      }
    end
  end
  return ticks
end

-- Each that exists, as it was stored before this call, for TypeScript to decode.
---@param names string[]
---@return table[] # See EncodedSchedule in scripts/schedules.ts.
function Schedule.withDefinitions(names)
  local found = {}
  local states = Writes.readMany('HMGET', stored.key, names)
  local definitions = Writes.readMany('HMGET', Schedule.DEFINITIONS, names)
  Watermarks.prefetch(names)
  for place, name in ipairs(names) do
    if states[place] then
      local marks = Watermarks.get(name)
      local lastSuccess = marks and marks.lastSuccess or false
      found[#found + 1] =
        { name, states[place], definitions[place], lastSuccess, stagedTicks(marks), Stalls.endOf(marks) }
    end
  end
  return found
end

---@param name string
---@param at number
---@return string
function Schedule.tickId(name, at)
  return string.format('%s-%d', name, at / 1000)
end

---@param name string
---@param instant number
---@return boolean
function Schedule.isPausedAt(name, instant)
  local pause = (stored.get(name) or Values.NONE).pause
  return pause ~= nil and pause.since <= instant and instant < (pause['until'] or math.huge)
end

---@param schedule Schedule
---@param why? string Nothing once a producer can read its rule again.
function Schedule.halt(schedule, why)
  if why and not schedule.halted then
    SortedSet.add(Schedule.HALTED, schedule.name, now)
  elseif schedule.halted and not why then
    SortedSet.remove(Schedule.HALTED, schedule.name)
  end
  schedule.halted = why
end

---@param name string
---@param at? number When it next needs a producer.
function Schedule.wakeAt(name, at)
  if at then
    SortedSet.add(Schedule.DUE, name, at)
  else
    SortedSet.remove(Schedule.DUE, name)
  end
end

---@param schedule Schedule
---@param at number
function Schedule.markSettled(schedule, at)
  schedule.exceptions = schedule.exceptions or {}
  schedule.exceptions[tostring(at)] = { settled = true }
end

-- Notes that a tick has started or has its outcome, so that no edit produces it again, whatever
-- history holds. The floor covers the past; a tick that is still to come is an exception.
---@param run Run
function Schedule.settle(run)
  local marks = Run.isTick(run) and Watermarks.of(run)
  if marks and run.scheduledAt <= now then
    Watermarks.raiseFloor(marks.name, run.scheduledAt)
    return
  end
  local schedule = marks and stored.get(marks.name)
  if schedule then
    Schedule.markSettled(schedule, run.scheduledAt)
    stored.save(schedule)
  end
end

-- A one-off job's outcome outlasts its run, as applying it again must still know that it is done.
---@param run Run
function Schedule.noteOutcome(run)
  local marks = Watermarks.of(run)
  local schedule = marks and stored.get(marks.name)
  local outcome = schedule and schedule.oneOff
  if outcome and outcome.run == (run.origin or run.id) and outcome.state ~= 'succeeded' then
    outcome.state, outcome.reason = run.state, run.reason
    stored.save(schedule)
  end
end

return Schedule
