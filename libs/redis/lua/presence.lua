-- Keeps the list of live processes, for people to look at. Nothing that decides a run reads it.
--
--   in   id?, with about (JSON), clock (its own time) and leaseMs; or without them, to leave
--   out  without an id: [{ id, about, skewMs, startedAt }]

local processes, leases = key('processes'), key('processes', 'leases')

local function drop(id)
  call('HDEL', processes, id)
  call('ZREM', leases, id)
end

for _, id in ipairs(dueIn(leases, 1000)) do
  drop(id)
end
if not input.id then
  return call('HVALS', processes)
elseif input.about then
  local known = decode(call('HGET', processes, input.id)) or { startedAt = now }
  local entry = { id = input.id, about = input.about, skewMs = input.clock - now, startedAt = known.startedAt }
  call('HSET', processes, input.id, cjson.encode(entry))
  call('ZADD', leases, now + input.leaseMs, input.id)
else
  drop(input.id)
end
