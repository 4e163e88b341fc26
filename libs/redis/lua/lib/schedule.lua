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

-- Raises one of the schedule's marks to a run's time. A run from before the schedule was removed
-- and made anew does not count.
function Schedule.mark(run, field)
  local schedule = run.schedule and Schedule.get(run.schedule)
  if schedule and run.scheduledAt >= schedule.createdAt then
    schedule[field] = math.max(schedule[field] or 0, run.scheduledAt)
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
