-- Says what there is to do, for a caller that moves the clock itself and stands in for the queue.
--
--   in   nothing
--   out  { ready: [{ ticket, priority, at }], produceAt?, sweepAt?, readyAt? }

local function earliest(set)
  return tonumber(call('ZRANGE', key(set), 0, 0, 'WITHSCORES')[2])
end

local function sooner(a, b)
  return a and b and math.min(a, b) or a or b
end

local expiresAt = sooner(earliest('expiry'), earliest('expiry:groups'))
local agenda = { ready = {}, produceAt = earliest('due'), sweepAt = sooner(earliest('timers'), expiresAt) }
for _, id in ipairs(call('HKEYS', key('tickets'))) do
  local ticket = Ticket.get(id)
  if ticket.readyAt and ticket.readyAt <= now then
    table.insert(agenda.ready, { ticket = ticket.id, priority = Run.get(ticket.run).priority or 0, at = ticket.readyAt })
  else
    agenda.readyAt = sooner(agenda.readyAt, ticket.readyAt)
  end
end
return agenda
