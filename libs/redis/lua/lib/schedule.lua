-- A schedule's state. Its definition is kept apart, as text that only TypeScript reads.

Schedule.get = Records.schedules.get

function Schedule.save(schedule)
  Records.schedules.put(schedule.name, schedule)
end

-- As stored, for TypeScript to decode: [name, state, definition, lastSuccess?] for each that exists.
function Schedule.withDefinitions(names)
  local found = {}
  local states, texts = Records.stored('schedules', names), Records.stored('definitions', names)
  for place, name in ipairs(names) do
    found[#found + 1] = states[place] and { name, states[place], texts[place], Trail.get(name).lastSuccess } or nil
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

function Schedule.except(schedule, at)
  schedule.exceptions = schedule.exceptions or {}
  schedule.exceptions[tostring(at)] = { settled = true }
end

-- Notes that a tick has started or has its outcome, so that no edit produces it again, whatever
-- history holds. The trail's floor covers the past; a tick that is still to come is an exception.
function Schedule.settle(run)
  if not (run.keep and Trail.of(run)) then
    return
  elseif run.scheduledAt <= now then
    return Trail.raiseFloor(run.schedule, run.scheduledAt)
  end
  local schedule = Schedule.get(run.schedule)
  Schedule.except(schedule, run.scheduledAt)
  Schedule.save(schedule)
end

-- Drops the exceptions for ticks that are past and in the ledger. The floor takes over from them.
local function forgetExceptions(schedule)
  for at in pairs(schedule.exceptions or NONE) do
    if tonumber(at) <= math.min(now, schedule.cursor) then
      schedule.exceptions[at] = nil
      Trail.raiseFloor(schedule.name, tonumber(at))
    end
  end
end

-- A one-off job's outcome outlasts its run, as applying it again must still know that it is done.
function Schedule.noteOutcome(run)
  local schedule = Trail.of(run) and Schedule.get(run.schedule)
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
      run.keep, run.previous = template.catchUpLimit, schedule.lastTick
      if step.skip then
        run.through, run.count = step.through, step.count
        Trail.raiseFloor(schedule.name, step.through)
        History.record(run, 'skipped', step.skip)
      else
        local deadline = template.startingDeadlineSeconds
        run.dueAt, run.apart, run.fate = step.dueAt, step.exemptFromCatchUp, step.pendingSkip
        run.startBy = deadline and Run.due(run) + millis(deadline)
        Run.open(run, template.work)
      end
    end
    schedule.lastTick = step.through or step.at
  end
  schedule.cursor, schedule.next, schedule.wallClocks = plan.cursor, plan.next, plan.wallClocks
  forgetExceptions(schedule)
end
