-- A schedule's state. Its definition is kept apart, as text that only TypeScript reads.

Schedule.get = Records.schedules.get

function Schedule.save(schedule)
  Records.schedules.put(schedule.name, schedule)
end

-- As stored, for TypeScript to decode: [state, definition] for each that exists.
function Schedule.withDefinitions(names)
  local found = {}
  for _, name in ipairs(names) do
    local state = call('GET', key('schedule', name))
    found[#found + 1] = state and { state, call('HGET', key('definitions'), name) } or nil
  end
  return found
end

function Schedule.tickId(name, at)
  return string.format('%s-%d', name, at / 1000)
end

function Schedule.pausedAt(name, instant)
  local pause = (Schedule.get(name) or {}).pause
  return pause and pause.since <= instant and instant < (pause['until'] or math.huge)
end

-- `why` is nil once a producer can read its rule again.
function Schedule.halt(schedule, why)
  if why and not schedule.halted then
    call('ZADD', key('halted'), now, schedule.name)
  elseif schedule.halted and not why then
    call('ZREM', key('halted'), schedule.name)
  end
  schedule.halted = why
end

function Schedule.wakeAt(name, at)
  if at then
    call('ZADD', key('due'), digits(at), name)
  else
    call('ZREM', key('due'), name)
  end
end

-- A run from before its schedule was removed and made anew does not belong to the new one.
local function scheduleOf(run)
  local schedule = run.schedule and Schedule.get(run.schedule)
  return schedule and run.scheduledAt >= schedule.createdAt and schedule
end

function Schedule.noteSuccess(run)
  local schedule = scheduleOf(run)
  if schedule then
    schedule.lastSuccess = math.max(schedule.lastSuccess or 0, run.scheduledAt)
    Schedule.save(schedule)
  end
end

function Schedule.except(schedule, at)
  schedule.exceptions = schedule.exceptions or {}
  schedule.exceptions[tostring(at)] = { settled = true }
end

-- Notes that a tick has started or has its outcome, so that no edit produces it again, whatever
-- history holds. `floor` covers the past; a tick that is still to come is an exception.
function Schedule.settle(run)
  local schedule = run.keep and scheduleOf(run)
  if not schedule then
    return
  elseif run.scheduledAt <= now then
    schedule.floor = math.max(schedule.floor, run.scheduledAt)
  else
    Schedule.except(schedule, run.scheduledAt)
  end
  Schedule.save(schedule)
end

-- Remembers between which ticks successes have been trimmed, so that a backfill knows what it
-- cannot know. Those of ticks' own runs are kept apart: a skip still on record rules them out.
function Schedule.noteForgotten(run)
  local schedule = run.state == 'succeeded' and (run.origin or run.id):match('%-%d+$') and Schedule.get(run.schedule)
  if schedule then
    local kind, at = run.retryOf and 'again' or 'own', run.scheduledAt
    schedule.forgotten = schedule.forgotten or {}
    local range = schedule.forgotten[kind] or { from = at, to = at }
    schedule.forgotten[kind] = { from = math.min(range.from, at), to = math.max(range.to, at) }
    Schedule.save(schedule)
  end
end

-- Drops the exceptions for ticks that are past and in the ledger. `floor` takes over from them.
local function forgetExceptions(schedule)
  for at in pairs(schedule.exceptions or {}) do
    if tonumber(at) <= math.min(now, schedule.cursor) then
      schedule.exceptions[at], schedule.floor = nil, math.max(schedule.floor, tonumber(at))
    end
  end
end

-- A one-off job's outcome outlasts its run, as applying it again must still know that it is done.
function Schedule.noteOutcome(run)
  local schedule = scheduleOf(run)
  local outcome = schedule and schedule.oneOff
  if outcome and outcome.run == (run.origin or run.id) and outcome.state ~= 'succeeded' then
    outcome.state, outcome.reason = run.state, run.reason
    Schedule.save(schedule)
  end
end

-- Moves the cursor and enters each tick that it passes in the ledger, as one step; see plan.ts.
-- The caller saves the schedule.
function Schedule.follow(schedule, plan, template)
  for _, step in ipairs(plan.steps) do
    local id = Schedule.tickId(schedule.name, step.at)
    local exception = not step.skip and schedule.exceptions and schedule.exceptions[tostring(step.at)]
    -- The id can be taken if the schedule was removed and made anew.
    if not (exception and exception.settled) and not Run.get(id) then
      local run = Run.new(id, step.at, template, schedule.name)
      run.keep, run.previous = template.keep, schedule.lastTick
      if step.skip then
        run.through, run.count = step.through, step.count
        schedule.floor = math.max(schedule.floor, step.through)
        History.record(run, 'skipped', step.skip)
      else
        local deadline = template.startingDeadlineSeconds
        run.dueAt, run.apart, run.fate = step.dueAt, step.apart, step.fate
        run.startBy = deadline and Run.due(run) + millis(deadline)
        Run.open(run, template.work)
      end
    end
    schedule.lastTick = step.through or step.at
  end
  schedule.cursor, schedule.next, schedule.wallClocks = plan.cursor, plan.next, plan.wallClocks
  forgetExceptions(schedule)
end
