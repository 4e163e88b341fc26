-- Renews a worker's leases, and calls back the runs that were waiting for a worker like it.
--
--   in   worker    { leaseMs, can }
--        attempts  [{ ticket, token, stopping?: cause, progress? }]
--        queues    those on which the worker has room
--        clock     the worker's own time
--   out  standings  for each attempt: held, lost, or closed (the run is over, so stop)
--        overdue    tickets that are due, but that this worker's slow clock would leave delayed

local WAKE_BATCH = 1000
local CLOCK_TOLERANCE_MS = 1000

local function renew(attempt)
  local ticket = Attempt.held(attempt.ticket, attempt.token)
  if not ticket then
    return 'lost'
  end
  Attempt.extend(ticket, input.worker.leaseMs)
  local run = Attempt.openRun(ticket)
  if not run then
    return 'closed'
  elseif attempt.stopping == 'DeadlineExceeded' then
    Run.failAtDeadline(run)
    return 'closed'
  elseif attempt.stopping == 'Shutdown' then
    -- So that it is no failure even if the worker is killed before the process has stopped.
    ticket.lease.handingBack = true
    Ticket.save(ticket)
  end
  if attempt.progress and attempt.progress ~= run.progress then
    run.progress = attempt.progress
    Run.save(run)
  end
  return 'held'
end

local standings, overdue, room = {}, {}, WAKE_BATCH
for index, attempt in ipairs(input.attempts) do
  standings[index] = renew(attempt)
end
for _, queue in ipairs(input.queues) do
  for need in pairs(input.worker.can) do
    if room > 0 then
      room = room - Ticket.wake('need:' .. queue .. ':' .. need, room)
    end
  end
  if now - input.clock > CLOCK_TOLERANCE_MS then
    for _, jobId in ipairs(Outbox.overdueJobs(queue, WAKE_BATCH)) do
      overdue[#overdue + 1] = queue .. ':' .. jobId
    end
  end
end
return { standings = standings, overdue = overdue }
