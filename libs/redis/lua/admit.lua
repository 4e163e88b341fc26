-- Decides, for each job that BullMQ has delivered, whether an attempt starts. Safe to repeat.
--
--   in   worker      { id, leaseMs, can: { [need]: the job's policy } }
--        deliveries  [{ ticket, token, foreign?: { id, template } }]
--   out  for each, { verdict: start, ... }, { verdict: wait, ms? } or { verdict: done, run? }

local worker = input.worker

-- Makes a run of a job that a plain BullMQ Queue added, unless it poses as one of our runs or has
-- been adopted before. The mark is on the job, so that it outlasts the run's history.
local function adopt(id, foreign)
  local runId, job = Ticket.ownRunId(id), Outbox.jobKey(id)
  local schedule = runId:match('^(.+)%-%d%d%d%d%d%d%d%d%d%d$')
  local ours = runId:match('^run_%x+$') and #runId == #foreign.id
    or schedule and Schedule.get(schedule)
    or Run.get(runId)
  if not ours and call('EXISTS', job) == 1 and call('HSETNX', job, 'cronledger', foreign.id) == 1 then
    Run.open(Run.new(foreign.id, now, foreign.template), foreign.template.work, id)
  end
end

local function grant(run)
  local schedule = run.schedule and Schedule.get(run.schedule)
  return {
    verdict = 'start',
    id = run.id,
    schedule = run.schedule,
    scheduledAt = run.scheduledAt,
    lastSuccess = schedule and schedule.lastSuccess,
    attempt = run.attempts,
    work = Run.work(run.id),
    deadlineMs = run.deadlineAt and run.deadlineAt - now,
    graceMs = millis(Run.option(run, 'terminationGracePeriodSeconds')),
  }
end

local function waitFor(run, reason)
  run.reason = reason
  Run.save(run)
end

local function tryToStart(ticket, run, token)
  if not Run.enforce(run) then
    Line.advance(run.schedule)
  elseif ticket.readyAt and ticket.readyAt > now then
    return false
  elseif not worker.can[Run.need(run)] then
    Ticket.park(ticket, run, 'need:' .. run.queue .. ':' .. Run.need(run))
    waitFor(run, run.job and 'HandlerNotFound' or 'NotAllowed')
    Line.advance(run.schedule)
  elseif run.schedule and run.attempts == 0 and not Line.enter(run, ticket) then
    waitFor(run, 'AlreadyActive')
  else
    Attempt.start(run, ticket, token, worker)
    return true
  end
  return false
end

local function admit(id, token, foreign)
  local ticket = Ticket.get(id)
  if ticket and ticket.schedule then
    Line.catchUp(ticket.schedule)
  elseif not ticket and foreign then
    adopt(id, foreign)
  end
  ticket = Ticket.get(id)

  local run = Run.get(ticket and ticket.run or Ticket.ownRunId(id))
  if ticket and not ticket.lease and tryToStart(ticket, run, token) then
    return grant(run)
  elseif ticket and ticket.lease and ticket.lease.token == token then
    -- The reply to this same request was lost.
    if Attempt.openRun(ticket) then
      Attempt.extend(ticket, worker.leaseMs)
      return grant(run)
    end
    run = Attempt.finish(ticket, {})
  end
  return Attempt.disposition(id, run)
end

for _, delivery in ipairs(input.deliveries) do
  inHand[delivery.ticket] = true
end
local verdicts = {}
for index, delivery in ipairs(input.deliveries) do
  verdicts[index] = admit(delivery.ticket, delivery.token, delivery.foreign)
  -- A later delivery may change this ticket again, and the outbox must then see to its job.
  inHand[delivery.ticket] = nil
  if verdicts[index].verdict ~= 'start' then
    Outbox.post(delivery.ticket)
  end
end
return verdicts
