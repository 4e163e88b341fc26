-- Renews a worker's leases, and calls back the runs that were waiting for a worker like it.
--
--   in   worker    see fit.lua; with leaseMs
--        attempts  [{ ticket, token, stopping?: cause, progress?, output? }]
--        room      [{ queue, slots }], or absent once the worker takes no more runs
--        free      what is left of its capacity
--        clock     its own time
--   out  standings  for each attempt: held, or why it must stop
--        called     tickets whose jobs the worker should promote and fetch
--        overdue    tickets that are due, but that its slow clock would leave delayed

local OVERDUE_BATCH = 1000
local CLOCK_TOLERANCE_MS = 1000

local function renew(attempt)
  local ticket = Attempt.held(attempt.ticket, attempt.token)
  if not ticket then
    return 'WorkerLost'
  end
  Attempt.extend(ticket, input.worker.leaseMs)
  Journal.append(ticket, attempt.output)
  local stop, run = Attempt.check(ticket)
  if stop then
    return stop
  elseif attempt.stopping == 'DeadlineExceeded' then
    Run.close(run, 'failed', attempt.stopping)
    return attempt.stopping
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

local standings, called, overdue = {}, {}, {}
for index, attempt in ipairs(input.attempts) do
  standings[index] = renew(attempt)
end

if input.room then
  Fit.register(input.worker)
else
  Fit.unregister(input.worker.id)
end

for _, room in ipairs(input.room or {}) do
  for _, id in ipairs(Fit.ticketsFor(input.worker, room.queue, room.slots, input.free)) do
    Ticket.makeReady(Ticket.get(id), now)
    Outbox.entrust(id)
    called[#called + 1] = id
  end
  if now - input.clock > CLOCK_TOLERANCE_MS then
    for _, jobId in ipairs(Outbox.overdueJobs(room.queue, OVERDUE_BATCH)) do
      overdue[#overdue + 1] = room.queue .. ':' .. jobId
    end
  end
end
return { standings = standings, called = called, overdue = overdue }
