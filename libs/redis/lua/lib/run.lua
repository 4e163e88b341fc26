-- A run is open until it has a `finishedAt`, and only an open run has a ticket. That is the whole
-- guard against running twice: a job that comes again, however late, finds no ticket.

function Run.get(id)
  return decode(call('GET', key('run', id)))
end

function Run.save(run)
  call('SET', key('run', run.id), cjson.encode(run))
end

-- What the run does, as JSON. Kept apart so that a change of state never rewrites a payload.
function Run.work(id)
  return call('HGET', key('work'), id) or nil
end

function Run.read(id)
  local record = call('GET', key('run', id))
  return record and { record = record, work = Run.work(id) } or nil
end

-- Scheduled and enqueued runs alike start from a template; see template.ts.
function Run.new(id, scheduledAt, template, schedule)
  return {
    id = id,
    schedule = schedule,
    job = template.job,
    queue = template.queue,
    priority = template.priority,
    labels = template.labels,
    policy = template.policy,
    concurrencyPolicy = template.concurrencyPolicy,
    scheduledAt = scheduledAt,
    attempts = 0,
  }
end

function Run.option(run, name)
  return run.policy[name] or DEFAULTS[name]
end

-- What a worker must be able to do to take the run.
function Run.need(run)
  return run.job and 'job:' .. run.job or 'command'
end

-- Asks for a sweep at the next moment when the run can change with no worker's help.
function Run.setTimer(run)
  local at = run.deadlineAt
  if run.attempts == 0 and run.keep then
    local maySupersede = run.scheduledAt > now and Line.length(run) > 1
    at = maySupersede and run.scheduledAt or (run.startBy and run.startBy + 1)
  end
  if at then
    call('ZADD', key('timers'), at, run.id)
  else
    call('ZREM', key('timers'), run.id)
  end
end

-- `adopted` is the ticket of a job that someone else put in the queue.
function Run.open(run, work, adopted)
  run.state = 'waiting'
  call('HSET', key('work'), run.id, work)
  History.index(run, 'open')
  Ticket.issue(run, run.scheduledAt, adopted)
  if run.schedule then
    Line.join(run)
    Run.setTimer(run)
  end
  Run.save(run)
end

-- Undoes `open`, but for the record itself. A ticket under lease stays until its process is gone.
local function withdraw(run)
  local ticket = Ticket.get(run.ticket)
  if not ticket.lease then
    Ticket.discard(ticket)
  end
  if run.schedule then
    Line.leave(run)
  end
  call('ZREM', key('timers'), run.id)
  History.unindex(run, 'open')
end

-- Removes a staged tick as if it had never been produced.
function Run.takeBack(run)
  withdraw(run)
  History.erase(run)
end

function Run.close(run, state, reason)
  withdraw(run)
  History.record(run, state, reason)
end

function Run.missedStart(run)
  return run.attempts == 0 and run.startBy and now > run.startBy
end

function Run.failAtDeadline(run)
  if run.state == 'running' then
    Attempt.note(run, { cause = 'DeadlineExceeded' })
  end
  Run.close(run, 'failed', 'DeadlineExceeded')
end

-- Closes the run if one of its deadlines has passed. Returns whether it is still open.
function Run.enforce(run)
  if not run or run.finishedAt then
    return false
  elseif run.deadlineAt and now >= run.deadlineAt then
    Run.failAtDeadline(run)
  elseif Run.missedStart(run) then
    Run.close(run, 'skipped', 'StartingDeadlineExceeded')
  end
  return not run.finishedAt
end
