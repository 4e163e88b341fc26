-- Does what falls due with time alone. Every producer and worker calls it; none has to lead.
--
--   in   expectedAt?  the time that the caller's own steady clock makes it
--   out  whether there is more to do at once

local BATCH = 500
local RUNS_A_GROUP = 20
local CLOCK_STEP_MS = 1000

local more = false
local function take(name)
  local ids = dueIn(key(name), BATCH)
  more = more or #ids == BATCH
  return ipairs(ids)
end

if now - (input.expectedAt or now) > CLOCK_STEP_MS then
  Attempt.shiftLeases(now - input.expectedAt)
end
for _, id in take('leases') do
  Attempt.expire(Ticket.get(id))
end

for _, id in take('timers') do
  local run = Run.get(id)
  local schedule = run and run.schedule
  if schedule then
    -- First, so that a tick past its starting deadline hands on its place in the queue.
    Line.catchUp(schedule)
    run = Run.get(id)
  end
  local open = Run.enforce(run)
  if open and schedule and run.attempts == 0 and Run.due(run) <= now then
    open = Line.resolveOverlap(run)
  end
  if open then
    Run.setTimer(run, 'swept')
  else
    Line.advance(schedule)
  end
end

for _, id in take('workers:expiry') do
  Fit.unregister(id)
end

for _, group in take('expiry:groups') do
  more = Expiry.unfold(group, RUNS_A_GROUP) or more
end
for _, id in take('expiry') do
  Incident.expired(Run.get(id))
  History.trim(id)
end

for _, id in take('outbox') do
  Outbox.post(id)
end
Outbox.audit(function(ticket)
  Fit.review(ticket)
  Line.review(ticket)
end)

return more
