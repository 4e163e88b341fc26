-- Keeps the roster of an owner's live replicas, each with the definitions that it declares.
--
--   in   owner, replica, leaseMs, startedAt? (from the first reply), known? (the version last seen)
--        declaration?  needed to join
--        leave?
--   out  { version, startedAt, joined, replicas?: [{ id, startedAt, declaration }] }

local replicas, leases = key('roster', 'replicas', input.owner), key('roster', 'leases', input.owner)
local graced, changed = key('roster', 'graced', input.owner), false

local function drop(id)
  call('ZREM', leases, id)
  call('SREM', graced, id)
  changed = call('HDEL', replicas, id) == 1 or changed
end

-- If nobody has been heard from, Redis may have been away, and each gets one more lease to come back.
local latest = tonumber(call('ZRANGE', leases, -1, -1, 'WITHSCORES')[2])
if latest and latest - now < input.leaseMs / 2 then
  for _, id in ipairs(call('ZRANGE', leases, 0, -1)) do
    if call('SADD', graced, id) == 1 then
      call('ZADD', leases, now + input.leaseMs, id)
    end
  end
end
for _, id in ipairs(dueIn(leases, 1000)) do
  if id ~= input.replica then
    drop(id)
  end
end

local startedAt = input.startedAt
if input.leave then
  drop(input.replica)
elseif input.declaration then
  if not startedAt then
    -- Later than every other, even within one millisecond.
    startedAt = now
    for _, json in ipairs(call('HVALS', replicas)) do
      startedAt = math.max(startedAt, decode(json).startedAt + 1)
    end
  end
  local entry = { id = input.replica, startedAt = startedAt, declaration = input.declaration }
  changed = call('HSETNX', replicas, input.replica, cjson.encode(entry)) == 1 or changed
end

local joined = call('HEXISTS', replicas, input.replica) == 1
if joined then
  call('SREM', graced, input.replica)
  call('ZADD', leases, now + input.leaseMs, input.replica)
end
if changed then
  call('HSET', key('roster', 'versions'), input.owner, format[3] .. '/' .. call('INCR', key('revision')))
end
local version = call('HGET', key('roster', 'versions'), input.owner) or ''
return {
  version = version,
  startedAt = startedAt,
  joined = joined,
  replicas = joined and version ~= input.known and call('HVALS', replicas) or nil,
}
