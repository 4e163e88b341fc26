-- Takes or renews the producer's lease and, for its holder, reads the schedules that are due.
--
--   in   producer, partition, token? (held so far), leaseMs, limit
--   out  { token, schedules, wakeAt? } for the holder, and {} for a standby

-- Several partitions are dealt out among the live producers. This is only about sharing the work:
-- the token alone keeps two from writing.
local function dealtToCaller()
  if format[2] == '1' then
    return true
  end
  call('ZADD', key('producers'), now + input.leaseMs, input.producer)
  call('ZREMRANGEBYSCORE', key('producers'), '-inf', now)
  call('ZREMRANGEBYSCORE', key('producers'), now + 2 * input.leaseMs, '+inf')
  local live = call('ZRANGE', key('producers'), 0, -1)
  table.sort(live)
  return live[input.partition % #live + 1] == input.producer
end

local token = call('GET', key('producer'))
if not dealtToCaller() then
  if token == input.token then
    call('DEL', key('producer'))
  end
  return {}
end
if not token then
  -- A new token each time, so that what was planned under an earlier lease can never be written.
  token = input.producer .. '#' .. call('INCR', key('fence'))
elseif token ~= input.token then
  return {}
end
call('SET', key('producer'), token, 'PX', input.leaseMs)

return {
  token = token,
  schedules = Schedule.withDefinitions(dueIn(key('due'), input.limit)),
  wakeAt = tonumber(call('ZRANGE', key('due'), 0, 0, 'WITHSCORES')[2]),
}
