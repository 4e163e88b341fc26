-- Reads all that the ledger has on one instant of a schedule.
--
--   in   name, at?
--   out  { runs (those for that instant), stretch? (the skipped ticks around it), edits, editsCut,
--          known (whether it has any run), blockers (the ids of its started runs) }

local function index(bucket)
  return key('runs', bucket, 'schedule', input.name)
end

local found = { runs = {}, blockers = {}, known = false }
found.edits, found.editsCut = Edits.read(input.name)
for _, bucket in ipairs({ 'open', 'succeeded', 'failed', 'other' }) do
  found.known = found.known or call('EXISTS', index(bucket)) == 1
  for _, id in ipairs(input.at and call('ZRANGEBYSCORE', index(bucket), input.at, input.at, 'LIMIT', 0, 20) or {}) do
    table.insert(found.runs, Run.read(id))
  end
end
for _, id in ipairs(input.at and call('ZREVRANGEBYSCORE', index('other'), '(' .. input.at, '-inf') or {}) do
  if (Run.get(id).through or 0) >= input.at then
    found.stretch = Run.read(id)
    break
  end
end
for position, id in ipairs(call('SRANDMEMBER', key('active', input.name), 5)) do
  found.blockers[position] = Ticket.get(id).run
end
return found
