-- A schedule's state. Its definition is kept apart, as text that only TypeScript reads.

function Schedule.get(name)
  return decode(call('GET', key('schedule', name)))
end

function Schedule.save(schedule)
  call('SET', key('schedule', schedule.name), cjson.encode(schedule))
end

function Schedule.withDefinitions(names)
  local found = {}
  for _, name in ipairs(names) do
    local schedule = Schedule.get(name)
    if schedule then
      schedule.definition = call('HGET', key('definitions'), name)
      found[#found + 1] = schedule
    end
  end
  return found
end

function Schedule.wakeAt(name, at)
  if at then
    call('ZADD', key('due'), at, name)
  else
    call('ZREM', key('due'), name)
  end
end

-- A run from before its schedule was removed and made anew does not belong to the new one.
local function scheduleOf(run)
  local schedule = run.schedule and Schedule.get(run.schedule)
  return schedule and run.scheduledAt >= schedule.createdAt and schedule
end

-- Raises one of the schedule's marks to a run's time.
function Schedule.mark(run, field)
  local schedule = scheduleOf(run)
  if schedule then
    schedule[field] = math.max(schedule[field] or 0, run.scheduledAt)
    Schedule.save(schedule)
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
    local id = string.format('%s-%d', schedule.name, step.at / 1000)
    -- Only after the clock was set back can the id be taken, and then the tick has its outcome.
    if call('EXISTS', key('run', id)) == 0 then
      local run = Run.new(id, step.at, template, schedule.name)
      run.keep, run.previous = template.keep, schedule.lastTick
      if step.skip then
        run.through, run.count = step.through, step.count
        schedule.floor = math.max(schedule.floor, step.through)
        History.record(run, 'skipped', step.skip)
      else
        local deadline = template.startingDeadlineSeconds
        run.startBy = deadline and step.at + millis(deadline)
        Run.open(run, template.work)
      end
    end
    schedule.lastTick = step.through or step.at
  end
  schedule.cursor, schedule.next, schedule.wallClocks = plan.cursor, plan.next, plan.wallClocks
end
