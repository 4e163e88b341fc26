-- Makes a schedule's records and its entries in the indexes agree. A schedule is its state and its
-- definition. Without either it is out of use, as nothing may fire on a guess.

local CalendarsAndWindows = require('model.calendars-and-windows')
local Downstream = require('model.downstream')
local Indexes = require('model.indexes')
local Partitions = require('model.partitions')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Stalls = require('model.stalls')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Entries = require('storage.entries')
local Hash = require('storage.hash')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')
local Values = require('storage.values')

local key, now = Call.key, Call.now

local STATES = key('schedules')

-- A schedule that leaves a burst is woken a moment late on purpose.
local WAKE_SLACK_MS = 1000

local ScheduleIntegrity = {}

---@param name string
local function unlist(name)
  for _, index in ipairs({ Schedule.NAMES, Schedule.DUE, Schedule.HALTED }) do
    SortedSet.remove(index, name)
  end
end

---@param schedule Schedule
local function ensureListed(schedule)
  local name = schedule.name
  Entries.ensure(Schedule.NAMES, name, 0)
  Entries.ensureMember(key('owned', schedule.owner), name)
  for _, id in ipairs(schedule.uses or {}) do
    Entries.ensureMember(key('users', id), name)
  end
  for _, upstream in ipairs(schedule.after or {}) do
    if Partitions.ofSchedule(upstream) == Partitions.own then
      Entries.ensure(Downstream.schedulesOf(upstream), name, 0)
      Downstream.review(upstream)
    end
  end
  if schedule.halted then
    Entries.ensure(Schedule.HALTED, name, now, true)
  end
  local latest = schedule.halted and math.huge or schedule.next and schedule.next + WAKE_SLACK_MS
  local wakeAt = latest and SortedSet.score(Schedule.DUE, name)
  if latest and (not wakeAt or wakeAt > latest) then
    Damage.note('unlisted', Schedule.DUE, name)
    Schedule.wakeAt(name, math.min(schedule.next or now, now))
  end
end

-- For a name that a record or an index has given.
---@param name string
---@return Schedule? # If it is in use.
function ScheduleIntegrity.check(name)
  local schedule, defined = Schedule.get(name), Schedule.exists(name)
  if not schedule then
    Damage.note('lost', STATES, name)
    return unlist(name)
  elseif not defined then
    Damage.note('lost', Schedule.DEFINITIONS, name)
    Damage.setAside('inconsistent', STATES, name, cjson.encode(schedule))
    -- Its watermarks stay, for it to go on from when it is applied again.
    Schedule.watermarks(schedule)
    Schedule.delete(name)
    return unlist(name)
  end
  if not Watermarks.get(name) then
    Damage.note('lost', key('trails'), name)
  end
  Stalls.note(Schedule.watermarks(schedule))
  ensureListed(schedule)
  return schedule
end

---@param name string
---@param kind DamageKind
function ScheduleIntegrity.setAsideDefinition(name, kind)
  local stored = Hash.get(Schedule.DEFINITIONS, name)
  if stored then
    Damage.setAside(kind, Schedule.DEFINITIONS, name, stored)
    Hash.set(Schedule.DEFINITIONS, name, nil)
  end
end

-- Only where there is doubt, as scripts otherwise pass definitions on unread.
---@param name string
---@return table?
function ScheduleIntegrity.checkDefinition(name)
  local readable, definition = pcall(cjson.decode, Hash.get(Schedule.DEFINITIONS, name))
  if readable and type(definition) == 'table' and (definition.job or definition.command or definition.http) then
    return definition
  end
  ScheduleIntegrity.setAsideDefinition(name, 'unreadable')
end

-- The latest tick that is in the ledger.
---@param name string
---@param floor number
---@return number
local function latestTick(name, floor)
  local latest = floor
  for _, bucket in ipairs(Indexes.BUCKETS) do
    local index = Indexes.ofSchedule(bucket, name)
    for _, run in ipairs(Run.allListedIn(index, SortedSet.range(index, floor + 1, math.huge, SortedSet.ALL))) do
      latest = Run.isTickId(run.id) and math.max(latest, run.through or run.scheduledAt) or latest
    end
  end
  return latest
end

-- Gives a definition that has lost its state a new one, which goes on after the last tick that is
-- known. Its pause and its moved ticks are gone, so this is done only by a repair or an apply.
---@param name string
---@param owner string
function ScheduleIntegrity.rebuild(name, owner)
  local definition = ScheduleIntegrity.checkDefinition(name)
  if not definition then
    return
  end
  local marks = Watermarks.get(name)
  local cursor = latestTick(name, marks and marks.floor or now)
  local schedule = {
    name = name,
    owner = owner,
    revision = Text.increment(key('revision')),
    createdAt = marks and marks.since or now,
    updatedAt = now,
    anchors = {},
    cursor = cursor,
    ruleSince = cursor,
    -- The producer finds the real one.
    next = cursor + 1,
    -- So that applying it again does not run it again.
    oneOff = definition.oneOff and { run = 'unknown' } or nil,
  }
  CalendarsAndWindows.setUses(schedule, definition.references and Values.keys(definition.references))
  Downstream.setUpstreams(schedule, definition.after and definition.after[1] and definition.after)
  Schedule.save(schedule)
  Schedule.watermarks(schedule)
  Schedule.wakeAt(name, math.min(cursor, now))
  SortedSet.add(Schedule.NAMES, name, 0)
  Set.add(key('owned', owner), name)
end

return ScheduleIntegrity
