-- A ticket ties an open run to the BullMQ job that will bring it to a worker. Its id is
-- `<queue>:<job id>`. It is always in one of three conditions:
--
--   readyAt  its job should reach a worker from that time on
--   parked   it waits for the named thing, and its job is delayed
--   lease    a worker is making an attempt

Ticket.get = Records.tickets.get

function Ticket.save(ticket)
  Records.tickets.put(ticket.id, ticket)
end

-- BullMQ refuses colons in ids. Each further ticket of a parallel run adds `%p` and its number.
function Ticket.idFor(run, number)
  local jobId = run.id:gsub('[%%:]', { ['%'] = '%25', [':'] = '%3A' })
  return run.queue .. ':' .. jobId .. (number and '%p' .. number or '')
end

function Ticket.ownRunId(id)
  return (id:match(':(.*)'):gsub('%%p%d+$', ''):gsub('%%..', { ['%25'] = '%', ['%3A'] = ':' }))
end

-- `index` is the completion that the ticket is working on.
function Ticket.issue(run, id, readyAt, index)
  local ticket = { id = id, run = run.id, schedule = run.schedule, readyAt = readyAt, index = index }
  Ticket.save(ticket)
  Outbox.post(id, 'new')
  return ticket
end

-- Takes the ticket out of its present condition.
function Ticket.clear(ticket)
  if ticket.parked then
    call('ZREM', key('parked', ticket.parked), ticket.id)
  elseif ticket.lease then
    call('ZREM', key('leases'), ticket.id)
  end
  ticket.readyAt, ticket.parked, ticket.lease = nil, nil, nil
end

function Ticket.makeReady(ticket, readyAt)
  Ticket.clear(ticket)
  ticket.readyAt = readyAt
  Ticket.save(ticket)
  Outbox.post(ticket.id)
end

function Ticket.park(ticket, run, waitingFor)
  Ticket.clear(ticket)
  ticket.parked = waitingFor
  Ticket.save(ticket)
  call('ZADD', key('parked', waitingFor), run.scheduledAt, ticket.id)
end

-- Readies the oldest ticket that waits for something.
function Ticket.wake(waitingFor)
  local id = call('ZRANGE', key('parked', waitingFor), '0', '0')[1]
  if id then
    Ticket.makeReady(Ticket.get(id), now)
  end
end

function Ticket.discard(ticket)
  Ticket.clear(ticket)
  Records.tickets.put(ticket.id, false)
  if ticket.schedule then
    call('SREM', key('active', ticket.schedule), ticket.id)
  end
  Outbox.post(ticket.id)
end

-- Gives a dropped tick's place in the queue to the next tick, by swapping their tickets. Without
-- this, a queue that lags by more than the interval would only ever deliver superseded ticks.
function Ticket.handOn(dropped, heir)
  local ticket = Ticket.get(dropped.ticket)
  if ticket.parked or inHand[heir.ticket] or heir.queue ~= dropped.queue then
    return
  end
  dropped.ticket, heir.ticket = heir.ticket, dropped.ticket
  ticket.run, heir.reason = heir.id, nil
  Ticket.save(ticket)
  Run.save(heir)
end
