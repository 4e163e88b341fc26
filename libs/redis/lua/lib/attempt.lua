-- An attempt lasts as long as its lease. Only the holder of the lease's token can report on it.

local ATTEMPTS_KEPT = 20

function Attempt.extend(ticket, leaseMs)
  call('ZADD', key('leases'), now + leaseMs, ticket.id)
end

-- The ticket, if `token` still holds its lease.
function Attempt.held(id, token)
  local ticket = Ticket.get(id)
  return ticket and ticket.lease and ticket.lease.token == token and ticket or nil
end

-- Fills in what the run was not given from the worker's definition of its job.
local function fixPolicy(policy, job)
  for name, value in pairs(job) do
    if policy[name] == nil then
      policy[name] = value
    elseif type(value) == 'table' then
      fixPolicy(policy[name], value)
    end
  end
end

function Attempt.start(run, ticket, token, worker)
  if run.attempts == 0 then
    fixPolicy(run.policy, worker.can[Run.need(run)])
    local deadline = run.policy.activeDeadlineSeconds
    run.startedAt, run.deadlineAt = now, deadline and now + millis(deadline)
    run.failures, run.history = 0, {}
    Schedule.mark(run, 'floor')
  end
  run.state, run.reason, run.attempts = 'running', nil, run.attempts + 1
  table.insert(run.history, { attempt = run.attempts, worker = worker.id, startedAt = now })
  if #run.history > ATTEMPTS_KEPT then
    table.remove(run.history, 1)
  end
  Run.save(run)
  Run.setTimer(run)

  Ticket.clear(ticket)
  ticket.lease = { token = token }
  Ticket.save(ticket)
  Attempt.extend(ticket, worker.leaseMs)
  call('ZREM', key('outbox'), ticket.id)
end

function Attempt.note(run, report)
  local attempt = run.history[#run.history]
  attempt.finishedAt, attempt.cause = now, report.cause
  attempt.error, attempt.exitCode = report.error, report.exitCode
end

local function backoffMs(run)
  local given = run.policy.backoff or {}
  local first = given.seconds or DEFAULTS.backoff.seconds
  local longest = given.maxSeconds or math.max(first, DEFAULTS.backoff.maxSeconds)
  return millis(math.min(first * 2 ^ math.min(run.failures - 1, 60), longest))
end

local function retry(run, ticket, reason, readyAt)
  run.state, run.reason = 'waiting', reason
  Run.save(run)
  Ticket.makeReady(ticket, readyAt)
end

local function conclude(run, ticket, report)
  Attempt.note(run, report)
  run.progress = report.progress or run.progress
  if not report.cause then
    run.result = report.result
    Schedule.mark(run, 'lastSuccess')
    return Run.close(run, 'succeeded')
  elseif report.cause == 'Shutdown' then
    return retry(run, ticket, nil, now)
  elseif report.cause == 'InvalidPayload' or report.cause == 'DeadlineExceeded' then
    return Run.close(run, 'failed', report.cause)
  end
  run.failures = run.failures + 1
  if run.failures > Run.option(run, 'backoffLimit') then
    return Run.close(run, 'failed', 'BackoffLimitExceeded')
  end
  retry(run, ticket, 'Backoff', now + backoffMs(run))
end

-- The run that a leased ticket is for, unless it has been closed meanwhile.
function Attempt.openRun(ticket)
  local run = Run.get(ticket.run)
  return Run.enforce(run) and run.ticket == ticket.id and run or nil, run
end

-- Ends the lease. A report without a `cause` is a success. One for a closed run changes nothing.
function Attempt.finish(ticket, report)
  local open, run = Attempt.openRun(ticket)
  if open then
    conclude(run, ticket, report)
  end
  if ticket.lease then
    Ticket.discard(ticket)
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
