-- An attempt lasts as long as its lease. Only the holder of the lease's token can report on it.
-- A run with parallel completions has several tickets, each making one attempt after another.

function Attempt.extend(ticket, leaseMs)
  call('ZADD', key('leases'), digits(now + leaseMs), ticket.id)
end

-- When Redis's clock has stepped forward, leases have not really aged. To end one for that would
-- start the next attempt beside a live one. Each process that sees the step says so, hence the limit.
function Attempt.shiftLeases(stepMs)
  local leases = call('ZRANGE', key('leases'), 0, -1, 'WITHSCORES')
  for index = 1, #leases, 2 do
    local ticket = Ticket.get(leases[index])
    Attempt.extend(ticket, math.min(leases[index + 1] + stepMs - now, ticket.lease.ms))
  end
end

-- The ticket, if `token` still holds its lease.
function Attempt.held(id, token)
  local ticket = Ticket.get(id)
  return ticket and ticket.lease and ticket.lease.token == token and ticket or nil
end

local function beginRun(run, ticket, worker)
  run.given, run.policy = run.policy, Fit.policy(run, worker)
  local deadline = run.policy.activeDeadlineSeconds
  run.startedAt, run.deadlineAt = now, deadline and now + millis(deadline)
  run.running, run.failures, run.streak = 0, 0, 0
  Schedule.settle(run)
  Debounce.started(run)
  if run.schedule then
    Line.leave(run)
  end

  ticket.index = 0
  local needed = Run.option(run, 'completions')
  if needed > 1 then
    run.width = math.min(Run.option(run, 'parallelism'), needed)
    run.completions = { needed = needed, succeeded = 0 }
    for index = 1, run.width - 1 do
      Line.hold(Ticket.issue(run, Ticket.idFor(run, index), now, index))
    end
  end
end

function Attempt.index(run, ticket)
  return run.policy.completionMode == 'Indexed' and ticket.index or nil
end

function Attempt.start(run, ticket, token, worker)
  if run.attempts == 0 then
    beginRun(run, ticket, worker)
  end
  run.state, run.reason = 'running', nil
  run.attempts, run.running = run.attempts + 1, run.running + 1
  Journal.begin(run, worker, Attempt.index(run, ticket))
  Run.save(run)
  Events.note(run)
  Run.setTimer(run)

  Line.hold(ticket)
  Ticket.clear(ticket)
  ticket.lease = { token = token, attempt = run.attempts, ms = worker.leaseMs }
  Ticket.save(ticket)
  Attempt.extend(ticket, worker.leaseMs)
  call('ZREM', key('outbox'), ticket.id)
end

-- Doubles with each failure since the last success.
local function backoffMs(run)
  local given = run.policy.backoff or {}
  local first = given.seconds or DEFAULTS.backoff.seconds
  local longest = given.maxSeconds or math.max(first, DEFAULTS.backoff.maxSeconds)
  return millis(math.min(first * 2 ^ math.min(run.streak - 1, 60), longest))
end

local function succeed(run, ticket)
  local completions = run.completions
  if completions then
    completions.succeeded, run.streak = completions.succeeded + 1, 0
  end
  if not completions or completions.succeeded == completions.needed then
    Trail.noteSuccess(run)
    return Run.close(run, 'succeeded')
  end
  -- The first `width` indexes were handed out at the start, and each success hands out one more.
  ticket.index = run.width + completions.succeeded - 1
  if ticket.index < completions.needed then
    Ticket.makeReady(ticket, now)
  else
    Ticket.discard(ticket)
  end
end

local function fail(run, ticket, report)
  if report.cause == 'InvalidPayload' or report.cause == 'DeadlineExceeded' then
    return Run.close(run, 'failed', report.cause)
  elseif report.action == 'FailJob' then
    return Run.close(run, 'failed', 'FailurePolicy')
  elseif report.action ~= 'Ignore' then
    run.failures = run.failures + 1
  end
  if run.failures > Run.option(run, 'backoffLimit') then
    return Run.close(run, 'failed', 'BackoffLimitExceeded')
  end
  run.streak, run.reason = run.streak + 1, 'Backoff'
  Ticket.makeReady(ticket, now + backoffMs(run))
end

local function conclude(run, ticket, report)
  run.running, run.progress = run.running - 1, report.progress or run.progress
  -- The lease ends first, so that closing the run does not ask this attempt to stop.
  Ticket.clear(ticket)
  Ticket.save(ticket)
  if not report.cause then
    succeed(run, ticket)
  elseif report.cause == 'Shutdown' then
    Ticket.makeReady(ticket, now)
  else
    fail(run, ticket, report)
  end
  if not run.finishedAt and run.lastAttempt then
    Run.close(run, 'cancelled', 'Cancelled')
  elseif not run.finishedAt then
    run.state = run.running > 0 and 'running' or 'waiting'
    run.reason = run.running == 0 and run.reason or nil
    Run.save(run)
    Events.note(run)
  end
end

-- Why a leased attempt must stop, if its run is over; and the run, if history still holds it.
function Attempt.check(ticket)
  local run = Run.get(ticket.run)
  if not ticket.lease.stop and not Run.enforce(run) then
    ticket.lease.stop = 'DeadlineExceeded'
  end
  return ticket.lease.stop, run
end

-- Ends the lease. A report without a `cause` is a success. One for a closed run decides nothing.
function Attempt.finish(ticket, report)
  local stopped, run = Attempt.check(ticket)
  Journal.append(ticket, report.output)
  Journal.close(ticket, report, stopped)
  if stopped then
    Ticket.discard(ticket)
  else
    conclude(run, ticket, report)
  end
  Line.advance(ticket.schedule)
  return run
end

function Attempt.expire(ticket)
  Attempt.finish(ticket, ticket.lease.handingBack and { cause = 'Shutdown' } or {
    cause = 'WorkerLost',
    error = 'the worker stopped renewing its lease',
  })
end

-- Tells a worker what to do with the job in its hand, when there is nothing to run now.
function Attempt.disposition(id, run)
  local ticket = Ticket.get(id)
  if not ticket then
    return { verdict = 'done', run = run and { id = run.id, state = run.state, reason = run.reason } }
  end
  local wakeAt = ticket.lease and tonumber(call('ZSCORE', key('leases'), id)) or ticket.readyAt
  return { verdict = 'wait', ms = wakeAt and math.max(wakeAt - now, 0) }
end
