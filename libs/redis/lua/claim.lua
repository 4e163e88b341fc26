-- Takes or renews the producer's lease and, for its holder, reads the schedules that are due.
--
--   in   producer, partition, token? (held so far), leaseMs, limit
--   out  sweep     whether a sweep has anything to do
--        and for the holder:
--        token, schedules, wakeAt?
--        burstAt?  when those schedules are due, if they are being handed out early
--        limits    whether any window limits a queue, or did

-- Below this many, the usual lookahead is time enough.
local CROWD = 2000
local STAGING_MS_A_TICK = 1
local MAX_EARLY_MS = 5 * 60000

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

local function dueAtRank(rank)
  return tonumber(call('ZRANGE', key('due'), rank, rank, 'WITHSCORES')[2])
end

-- A whole second at which so many schedules are due that staging them should begin now.
local function crowdAt()
  local rank = CROWD
  local at = dueAtRank(rank)
  while at and at - now <= MAX_EARLY_MS do
    if at % 1000 == 0 and call('ZCOUNT', key('due'), at, at) >= CROWD
      and call('ZCOUNT', key('due'), '-inf', at) * STAGING_MS_A_TICK >= at - now then
      return at
    end
    rank = rank * 2
    at = dueAtRank(rank)
  end
end

-- Lets an idle producer make one call where it would make two.
local function sweepIsDue()
  for _, set in ipairs({ 'leases', 'timers', 'outbox', 'expiry', 'expiry:groups', 'workers:expiry' }) do
    if dueIn(key(set), 1)[1] then
      return true
    end
  end
  return Outbox.auditIsDue()
end

local answer = { sweep = sweepIsDue() }
local token = call('GET', key('producer'))
if not dealtToCaller() then
  if token == input.token then
    call('DEL', key('producer'))
  end
  return answer
end
if not token then
  -- A new token each time, so that what was planned under an earlier lease can never be written.
  token = input.producer .. '#' .. call('INCR', key('fence'))
elseif token ~= input.token then
  return answer
end
call('SET', key('producer'), token, 'PX', input.leaseMs)

local names = dueIn(key('due'), input.limit)
answer.burstAt = #names == 0 and crowdAt() or nil
if answer.burstAt then
  names = call('ZRANGEBYSCORE', key('due'), answer.burstAt, answer.burstAt, 'LIMIT', 0, input.limit)
end
answer.token, answer.schedules, answer.wakeAt = token, Schedule.withDefinitions(names), dueAtRank(0)
answer.limits = call('EXISTS', key('referents', 'tag', 'limits'), key('overrides')) > 0
return answer
