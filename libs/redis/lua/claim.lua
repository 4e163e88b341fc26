-- Takes or renews the producer's lease and, for its holder, reads the schedules that are due.
--
--   in   producer, token? (held so far), leaseMs, limit
--   out  { token, schedules, wakeAt? } for the holder, and {} for a standby

local token = call('GET', key('producer'))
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
