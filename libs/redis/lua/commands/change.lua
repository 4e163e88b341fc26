-- Creates, edits and removes schedules: all of the changes, or none if any was decided on a state
-- that is no longer current.
--
--   out  made      whether the changes were made
--        removing  whether removed schedules still have runs, for continue-removals.lua to cancel

local Definitions = require('lifecycle.definitions')
local Removal = require('lifecycle.removal')
local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local CalendarsAndWindows = require('model.calendars-and-windows')
local Downstream = require('model.downstream')
local Edits = require('model.edits')
local Incidents = require('model.incidents')
local PastRules = require('model.past-rules')
local Removals = require('model.removals')
local Schedule = require('model.schedule')
local Tombstones = require('model.tombstones')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Script = require('storage.script')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')

local key = Call.key

---@class Change
---@field name string
---@field revision? integer Absent for a new schedule.
---@field overdueTicks? { plan: Plan, template: Template } The old definition's, if no producer has reached them.
---@field owner? string Absent to remove the schedule.
---@field to? NewDefinition Absent to keep the definition.
---@field endedRule? string JSON. The old definition's rule, unless the new one has the same.
---@field validUntil? number When the next tick is due that the handover depends on.
---@field entry Edit

---@class ChangeInput
---@field at number When the caller read the state that it decided on.
---@field by string The caller's name, for the record of edits.
---@field changes Change[]
---@field calendarsAndWindows? { revisions: Revisions, writes: { id: string, to?: CalendarOrWindow }[] }
---@field replicas? { owner: string, version: string } If the changes follow from which were live.
---@field graph? Graph

---@class Graph What the caller found out about upstreams in this partition; see graph.ts.
---@field upstreams { name: string, revision?: integer }[] Those that the changed schedules come after.
---@field released string[] The schedules that waited for one that is removed, and will not go on doing so.

---@param graph Graph
---@param changes Change[]
---@return boolean
local function isGraphCurrent(graph, changes)
  for _, upstream in ipairs(graph.upstreams) do
    if (Schedule.get(upstream.name) or {}).revision ~= upstream.revision then
      return false
    end
  end
  local released = {}
  for _, name in ipairs(graph.released) do
    released[name] = true
  end
  for _, change in ipairs(changes) do
    local dependents = not change.owner and Downstream.schedulesOf(change.name)
    for _, name in ipairs(dependents and SortedSet.upTo(dependents, math.huge, SortedSet.ALL) or {}) do
      if not released[name] then
        return false
      end
    end
  end
  return true
end

---@param schedule Schedule
---@param change Change
---@param at number
---@return boolean
local function leavesTicksBehind(schedule, change, at)
  return (change.to ~= nil or not change.owner) and schedule.next ~= nil and schedule.next <= at
end

---@param input ChangeInput
---@return boolean
local function isCurrent(input)
  local replicas, read = input.replicas, input.calendarsAndWindows
  if replicas and Hash.get(key('roster', 'versions'), replicas.owner) ~= replicas.version then
    return false
  end
  local present = read and CalendarsAndWindows.revisions()
  if
    read
    and present
    and (present.definitions ~= read.revisions.definitions or read.writes[1] and present.users ~= read.revisions.users)
  then
    return false
  end
  for _, change in ipairs(input.changes) do
    local schedule, overdue = Schedule.get(change.name), change.overdueTicks
    if
      (schedule and schedule.revision) ~= change.revision
      or Removals.isPending(change.name)
      or change.validUntil and Call.now >= change.validUntil
      or schedule
        and leavesTicksBehind(schedule, change, input.at)
        and not (overdue and overdue.plan.from == schedule.cursor)
    then
      return false
    end
  end
  return not input.graph or isGraphCurrent(input.graph, input.changes)
end

-- If its name has a tombstone, it goes on from there, and repeats no tick that has had its outcome.
---@param name string
---@param at number
---@return Schedule
local function create(name, at)
  SortedSet.add(Schedule.NAMES, name, 0)
  local earlier = Watermarks.ofRemoved(name)
  local schedule = { name = name, createdAt = at, ruleSince = earlier and earlier.floor }
  if earlier then
    local rules = PastRules.of(name)
    for _, tick in ipairs(rules[1] and rules[#rules].settled or {}) do
      Schedule.markSettled(schedule, tick)
    end
    Tombstones.clear(name)
  end
  schedule.cursor = Watermarks.create(name, at).floor
  Downstream.review(name)
  return schedule
end

---@param schedule Schedule
local function remove(schedule)
  local name = schedule.name
  CalendarsAndWindows.setUses(schedule, nil)
  Downstream.setUpstreams(schedule, nil)
  Downstream.review(name)
  Removal.begin(name)
  Schedule.halt(schedule, nil)
  Incidents.resolve({ schedule = name })
  Schedule.wakeAt(name, nil)
  Tombstones.leave(Schedule.watermarks(schedule))
  Schedule.delete(name)
  Hash.set(Schedule.DEFINITIONS, name, nil)
  SortedSet.remove(Schedule.NAMES, name)
end

---@param change Change
---@param input ChangeInput
---@param revision integer
local function make(change, input, revision)
  local schedule = Schedule.get(change.name)
  if schedule then
    Set.remove(key('owned', schedule.owner), change.name)
    if change.to or not change.owner then
      local overdue = change.overdueTicks
      Definitions.close(schedule, overdue and overdue.plan.from == schedule.cursor and overdue or nil)
    end
    if change.endedRule then
      Definitions.retireRule(schedule, change.endedRule)
    end
  end
  schedule = schedule or create(change.name, input.at)

  Edits.note(change.name, input.by, change.entry)
  if not change.owner then
    return remove(schedule)
  end
  schedule.owner, schedule.revision = change.owner, revision
  Set.add(key('owned', change.owner), change.name)
  if change.to then
    Definitions.open(schedule, change.to, input.at)
  end
  Schedule.save(schedule)
end

-- A schedule that was lost to damage is no new one. The caller then decides again, on what is rebuilt.
---@param change Change
local function rebuildIfLost(change)
  local name = change.name
  if change.to and not change.revision and Watermarks.get(name) and not Schedule.get(name) then
    if not Schedule.exists(name) then
      Hash.set(Schedule.DEFINITIONS, name, change.to.definition)
      -- It may differ from the one that was lost, so it must not catch up on the past.
      Watermarks.raiseFloor(name, Call.now)
    end
    ScheduleIntegrity.rebuild(name, assert(change.owner))
  end
end

---@param input ChangeInput
return Script.run(function(input)
  local names = {}
  for index, change in ipairs(input.changes) do
    names[index] = change.name
    if change.owner and not change.revision then
      Script.addsWork()
    end
  end
  Schedule.prefetch(names)
  Watermarks.prefetch(names)
  Watermarks.prefetchRemoved(names)
  for _, change in ipairs(input.changes) do
    rebuildIfLost(change)
  end

  local made = isCurrent(input)
  if made then
    for _, write in ipairs(input.calendarsAndWindows and input.calendarsAndWindows.writes or {}) do
      CalendarsAndWindows.set(write.id, write.to)
    end
    local revision = Text.increment(key('revision'))
    for _, change in ipairs(input.changes) do
      make(change, input, revision)
    end
  end
  return { made = made, removing = SortedSet.mayExceed(Removals.KEY, 0) }
end)
