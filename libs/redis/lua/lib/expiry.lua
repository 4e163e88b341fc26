-- Ends finished runs' time in history. An entry in `expiry` costs as much as the run itself, so a
-- success with the default time to live has none until that is over. Its group stands in for it.

local TTL_MS = DEFAULTS.ttlSecondsAfterFinished * 1000

local groupsNoted = {}

-- `group` is the sorted set that holds the run by when it ended.
function Expiry.set(run, group, ttlMs)
  if run.state ~= 'succeeded' or ttlMs ~= TTL_MS then
    call('ZADD', key('expiry'), digits(now + ttlMs), run.id)
  elseif not groupsNoted[group] then
    groupsNoted[group] = call('ZADD', key('expiry', 'groups'), 'LT', digits(now + ttlMs), group:sub(#base + 1))
  end
end

function Expiry.clear(run)
  call('ZREM', key('expiry'), run.id)
end

-- Gives a group's runs whose time is over their own entries, from where it last left off.
-- Returns whether the group has more such runs.
function Expiry.unfold(name, limit)
  local groups, group = key('expiry', 'groups'), key(name)
  local from = call('ZSCORE', groups, name) - TTL_MS
  local beyond = tonumber(call('ZRANGEBYSCORE', group, from, '+inf', 'WITHSCORES', 'LIMIT', limit, 1)[2])
  local through = math.min(beyond or math.huge, now - TTL_MS)
  for _, id in ipairs(call('ZRANGEBYSCORE', group, from, through)) do
    -- One with a time of its own keeps it.
    call('ZADD', key('expiry'), 'NX', digits(now), id)
  end
  local following = call('ZRANGEBYSCORE', group, '(' .. digits(through), '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  if following then
    call('ZADD', groups, following + TTL_MS, name)
  else
    call('ZREM', groups, name)
  end
  return following and following + TTL_MS <= now
end
