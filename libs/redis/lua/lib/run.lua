-- A run is open until it has a `finishedAt`, and only an open run has a ticket. That is the whole
-- guard against running twice: a job that comes again, however late, finds no ticket.

local SMALL_WORK_BYTES = 512

Run.get = Records.runs.get

function Run.save(run)
  Records.runs.put(run.id, run)
end

-- What the run does, as JSON.
function Run.work(run)
  return run.work or call('HGET', key('work'), run.id) or nil
end

-- Large work is kept apart, so that a change of state never rewrites a large payload.
local function keepWork(run, work)
  if #work <= SMALL_WORK_BYTES then
    run.work = work
  else
    call('HSET', key('work'), run.id, work)
  end
end

function Run.dropWork(run)
  if not run.work then
    call('HDEL', key('work'), run.id)
  end
  run.work = nil
end

function Run.read(id)
  local run = Run.get(id)
  return run and {
    record = cjson.encode(run),
    work = not run.work and Run.work(run) or nil,
    attempts = run.attempts > 1 and call('HVALS', key('attempts', id)) or NONE,
  }
end

-- Scheduled and enqueued runs alike start from a template; see template.ts.
function Run.new(id, scheduledAt, template, schedule)
  return {
    id = id,
    schedule = schedule,
    job = template.job,
    kind = template.kind,
    queue = template.queue,
    priority = template.priority,
    labels = template.labels,
    policy = template.policy or {},
    concurrencyPolicy = template.concurrencyPolicy,
    trace = template.trace,
    scheduledAt = scheduledAt,
    attempts = 0,
  }
end

function Run.isTickId(id)
  return id:find('%-%d+$') ~= nil
end

-- A tick that was jittered, moved or postponed is due at another time than its own.
function Run.due(run)
  return run.dueAt or run.scheduledAt
end

function Run.option(run, name)
  return run.policy[name] or DEFAULTS[name]
end

-- A run with an attempt under way is running, whatever its other completions wait for.
function Run.waitFor(run, reason)
  if run.state == 'waiting' and run.reason ~= reason then
    run.reason = reason
    Run.save(run)
    Events.note(run)
  end
end

-- Asks for a sweep at the next moment when the run can change with no worker's help.
-- `swept` says that the sweep for its falling due is the present one.
function Run.setTimer(run, swept)
  local at = run.deadlineAt
  if run.attempts == 0 then
    local dueAhead = not swept or Run.due(run) > now
    at = dueAhead and Line.actsWhenDue(run) and Run.due(run) or run.startBy and run.startBy + 1
  end
  if at then
    call('ZADD', key('timers'), digits(at), run.id)
  elseif run.timed then
    call('ZREM', key('timers'), run.id)
  end
  run.timed = at and true or nil
  Run.save(run)
end

local queuesNoted = {}

-- `adopted` is the ticket of a job that someone else put in the queue.
function Run.open(run, work, adopted)
  run.state = 'waiting'
  queuesNoted[run.queue] = queuesNoted[run.queue] or call('ZADD', key('queues'), digits(now), run.queue)
  keepWork(run, work)
  History.index(run, 'open')
  run.ticket = adopted or Ticket.idFor(run)
  Ticket.issue(run, run.ticket, Run.due(run))
  if run.schedule then
    Line.join(run)
    Run.setTimer(run)
  end
  Run.save(run)
  Events.note(run)
end

-- Undoes `open`, but for the record itself. A ticket under lease stays until its process is gone,
-- and carries the cause for which its worker must stop that process.
local function withdraw(run, cause)
  for index = 0, (run.width or 1) - 1 do
    local ticket = Ticket.get(index == 0 and run.ticket or Ticket.idFor(run, index))
    if ticket and ticket.lease then
      ticket.lease.stop = cause
      Ticket.save(ticket)
      Journal.noteStop(ticket, cause)
    elseif ticket then
      Ticket.discard(ticket)
    end
  end
  if run.schedule and run.attempts == 0 then
    Line.leave(run)
  end
  if run.timed then
    call('ZREM', key('timers'), run.id)
  end
  History.unindex(run, 'open')
end

-- Removes a staged tick as if it had never been produced.
function Run.takeBack(run)
  withdraw(run)
  Family.closed(run)
  History.erase(run)
end

function Run.close(run, state, reason)
  if run.attempts == 0 then
    Schedule.settle(run)
  end
  withdraw(run, (state == 'cancelled' or reason == 'DeadlineExceeded') and reason or 'RunFailed')
  Debounce.closed(run)
  History.record(run, state, reason)
end

function Run.missedStart(run)
  return run.attempts == 0 and run.startBy and now > run.startBy
end

-- Why a run that was staged ahead is not to run, now that it is due.
local function fateOf(run)
  if run.attempts > 0 or Run.due(run) > now then
    return nil
  end
  return run.fate or (run.dueAt or run.awaitsStart) and Schedule.pausedAt(run.schedule, Run.due(run)) and 'Suspended'
end

-- Closes the run if one of its deadlines has passed, or its fate has come.
-- Returns whether it is still open.
function Run.enforce(run)
  if not run or run.finishedAt then
    return false
  elseif run.deadlineAt and now >= run.deadlineAt then
    Run.close(run, 'failed', 'DeadlineExceeded')
  elseif fateOf(run) then
    Run.close(run, 'skipped', fateOf(run))
  elseif Run.missedStart(run) then
    Run.close(run, 'skipped', 'StartingDeadlineExceeded')
  end
  return not run.finishedAt
end
