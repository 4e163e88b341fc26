-- Creates, edits and removes schedules: all of the changes, or none if any was decided on a state
-- that is no longer current.
--
--   in   at          when the caller read that state
--        by          the caller's name, for the record of edits
--        changes     [{ name, revision?, overdueTicks?: { plan, template }, owner?, to?, entry }], where
--                    overdueTicks  settles the old definition's ticks up to `at`, if no producer has
--                    owner    is absent to remove the schedule
--                    to       is absent to keep the definition; see Change in schedules.ts
--        calendarsAndWindows?  { revisions, writes: [{ id, to? }] }, if calendars or windows were read
--        replicas?   { owner, version }, if the changes follow from which were live
--   out  whether the changes were made

local roster = input.replicas
if roster and call('HGET', key('roster', 'versions'), roster.owner) ~= roster.version then
  return false
end

local referents = input.calendarsAndWindows
if referents then
  local present = Referent.revisions()
  if present.referents ~= referents.revisions.referents or #referents.writes > 0 and present.users ~= referents.revisions.users then
    return false
  end
end

local function behind(schedule)
  return schedule.next and schedule.next <= input.at
end

local function endsDefinition(change)
  return change.to or not change.owner
end

for _, change in ipairs(input.changes) do
  local schedule = Schedule.get(change.name)
  if (schedule and schedule.revision) ~= change.revision then
    return false
  elseif schedule and endsDefinition(change) and behind(schedule) then
    if not change.overdueTicks or change.overdueTicks.plan.from ~= schedule.cursor then
      return false
    end
  end
end

-- Draws the line between two definitions: every tick up to it is in the ledger under the old one,
-- and no later tick is. It is never drawn below the floor, the latest tick started or skipped, so an
-- edit cannot repeat a tick even after the clock was set back.
local function endDefinition(schedule, arrears)
  if behind(schedule) then
    Schedule.follow(schedule, arrears.plan, arrears.template)
  end
  local produced = schedule.next and schedule.next - 1 or now
  local line = math.max(math.min(now, produced), Trail.get(schedule.name).floor)
  for index, run in ipairs(Line.ticksAfter(schedule.name, line)) do
    if index == 1 then
      schedule.lastTick = run.previous
    end
    if Run.due(run) > now then
      Run.takeBack(run)
    else
      -- Moved ahead of its time and already due, it is no longer just staged.
      Schedule.except(schedule, run.scheduledAt)
    end
  end
  -- What fell due during a pause must be skipped while that pause is still on record.
  for _, run in ipairs(schedule.pause and Line.runs(schedule.name, '-inf', now) or {}) do
    Run.enforce(run)
  end
  schedule.cursor = line
  Trail.raiseFloor(schedule.name, line)
  Line.catchUp(schedule.name)
end

local function openStartRun(schedule, startRun)
  local run = Run.new(startRun.id, startRun.at, startRun.template, schedule.name)
  run.awaitsStart = startRun.at > input.at or nil
  schedule.startRunAt = run.awaitsStart and not startRun.suspended and startRun.at or nil
  if startRun.oneOff then
    run.oneOff, schedule.oneOff = true, { run = run.id }
  end
  if startRun.suspended then
    History.record(run, 'skipped', 'Suspended')
  else
    Run.open(run, startRun.template.work)
  end
end

-- A start run that is still waiting for `startAt` follows an edit, or goes if none is wanted now.
local function reviseStartRun(schedule, to)
  schedule.startRunAt = nil
  for _, run in ipairs(Line.runs(schedule.name, '(' .. now, '+inf')) do
    local template = to.startTemplate
    if run.awaitsStart then
      Run.takeBack(run)
    end
    if run.awaitsStart and template then
      local revised = Run.new(run.id, math.max(to.startAt, now), template, schedule.name)
      revised.awaitsStart, revised.oneOff, schedule.startRunAt = true, run.oneOff, revised.scheduledAt
      Run.open(revised, template.work)
    end
  end
end

local function define(schedule, to)
  schedule.anchors, schedule.next, schedule.updatedAt = to.anchors, to.next, input.at
  schedule.wallClocks = nil
  Schedule.halt(schedule, nil)
  schedule.pause, schedule.notBefore = to.pause, to.notBefore
  for at, exception in pairs(to.exceptions or {}) do
    schedule.exceptions = schedule.exceptions or {}
    -- The tick may have started, moved ahead of its time, since the caller looked.
    if not (schedule.exceptions[at] or {}).settled then
      schedule.exceptions[at] = exception
    end
  end
  if to.cutoverAt and to.cutoverAt ~= schedule.cutoverAt then
    schedule.cutoverAt = to.cutoverAt
    call('HSET', key('cutovers'), schedule.owner, to.cutoverAt)
  end
  Referent.setUses(schedule, to.uses)
  call('HSET', key('definitions'), schedule.name, to.definition)
  Schedule.wakeAt(schedule.name, to.wakeAt)
  if to.startRun then
    openStartRun(schedule, to.startRun)
  else
    reviseStartRun(schedule, to)
  end
end

local function create(name)
  call('ZADD', key('names'), 0, name)
  Trail.begin(name, input.at)
  return { name = name, createdAt = input.at, cursor = input.at }
end

local function remove(schedule)
  local name = schedule.name
  Referent.setUses(schedule, nil)
  Line.cancel(name)
  Schedule.halt(schedule, nil)
  Incident.recovered({ schedule = name })
  Schedule.wakeAt(name, nil)
  Records.schedules.put(name, false)
  Trail.erase(name)
  call('HDEL', key('definitions'), name)
  call('ZREM', key('names'), name)
end

for _, write in ipairs(referents and referents.writes or {}) do
  Referent.set(write.id, write.to)
end

local revision = call('INCR', key('revision'))
for _, change in ipairs(input.changes) do
  local schedule = Schedule.get(change.name)
  if schedule then
    call('SREM', key('owned', schedule.owner), change.name)
    if endsDefinition(change) then
      endDefinition(schedule, change.overdueTicks)
    end
  else
    schedule = create(change.name)
  end

  Edits.note(change.name, change.entry)
  if change.owner then
    schedule.owner, schedule.revision = change.owner, revision
    call('SADD', key('owned', change.owner), change.name)
    if change.to then
      define(schedule, change.to)
    end
    Schedule.save(schedule)
  else
    remove(schedule)
  end
end
return true
