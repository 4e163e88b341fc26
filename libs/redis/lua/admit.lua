-- Decides, for each job that BullMQ has delivered, whether an attempt starts. Safe to repeat.
--
--   in   worker      see fit.lua; with leaseMs
--        free        what is left of the worker's capacity
--        processes   how many warm ones it has idle
--        deliveries  [{ ticket, token, warmed?, foreign?: { id, template } }]
--   out  for each, { verdict: start, ... }, { verdict: wait, ms? }, { verdict: done, run? }, or
--        { verdict: warm }: ask again with a process ready, so that no deadline pays for its start

local worker, free, processes = input.worker, input.free, input.processes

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

local function grant(run, ticket)
  local policy, trail = run.policy, run.schedule and Trail.get(run.schedule)
  local requests, isolated = Fit.requests(policy), Fit.isolated(run, policy, worker)
  Fit.subtract(requests, free)
  processes = processes - (isolated and 1 or 0)
  return {
    verdict = 'start',
    id = run.id,
    idempotencyKey = run.origin or run.id,
    schedule = run.schedule,
    scheduledAt = run.scheduledAt,
    queue = run.queue,
    lateMs = run.attempts == 1 and now - math.max(Run.due(run), run.openedAt or 0) or nil,
    trace = run.trace,
    lastSuccess = trail and trail.lastSuccess,
    attempt = ticket.lease.attempt,
    index = Attempt.index(run, ticket),
    work = Run.work(run),
    deadlineMs = run.deadlineAt and run.deadlineAt - now,
    timeoutMs = policy.attemptTimeoutSeconds and millis(policy.attemptTimeoutSeconds),
    graceMs = millis(Run.option(run, 'terminationGracePeriodSeconds')),
    failurePolicy = policy.failurePolicy,
    requests = requests,
    memoryLimit = Fit.memoryLimit(policy),
    isolated = isolated,
  }
end

-- Returns a verdict, or nothing if the run does not start now.
local function tryToStart(ticket, run, delivery)
  if not Run.enforce(run) then
    return Line.advance(run.schedule)
  elseif ticket.readyAt and ticket.readyAt > now then
    return nil
  elseif run.attempts == 0 and Run.due(run) > now then
    -- It was woken after the clock had been set back.
    return Ticket.makeReady(ticket, Run.due(run))
  elseif Fit.refusal(run, worker) then
    Fit.park(ticket, run)
    Run.waitFor(run, Fit.reason(run, worker))
    return Line.advance(run.schedule)
  elseif run.schedule and not Line.admits(run, ticket) or not Debounce.admits(run, ticket) then
    return nil
  end

  local policy = Fit.policy(run, worker)
  if not Fit.within(Fit.requests(policy), free) then
    Fit.park(ticket, run)
    return Run.waitFor(run, nil)
  elseif processes <= 0 and not delivery.warmed and Fit.isolated(run, policy, worker) then
    return { verdict = 'warm' }
  end
  Attempt.start(run, ticket, delivery.token, worker)
  return grant(run, ticket)
end

local function admit(delivery)
  local id = delivery.ticket
  local ticket = Ticket.get(id)
  if ticket and ticket.schedule then
    Line.catchUp(ticket.schedule)
  elseif not ticket and delivery.foreign then
    adopt(id, delivery.foreign)
  end
  ticket = Ticket.get(id)

  local run = Run.get(ticket and ticket.run or Ticket.ownRunId(id))
  if ticket and not ticket.lease then
    return tryToStart(ticket, run, delivery) or Attempt.disposition(id, run)
  elseif ticket and ticket.lease.token == delivery.token then
    -- The reply to this same request was lost.
    if not Attempt.check(ticket) then
      Attempt.extend(ticket, worker.leaseMs)
      return grant(run, ticket)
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
  verdicts[index] = admit(delivery)
  -- A later delivery may change this ticket again, and the outbox must then see to its job.
  inHand[delivery.ticket] = nil
  if verdicts[index].verdict ~= 'start' then
    Outbox.post(delivery.ticket)
  end
end
return verdicts
