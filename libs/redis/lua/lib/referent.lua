-- What schedules refer to, by id: `calendar:<name>` or `window:<name>`. Schedules that use one hold
-- a copy of it, so two counters tell an apply whether what it read of either is still current.

function Referent.get(id)
  return decode(call('HGET', key('referents'), id))
end

function Referent.revisions()
  local counters = call('HMGET', key('referents', 'revisions'), 'referents', 'users')
  return { referents = tonumber(counters[1]) or 0, users = tonumber(counters[2]) or 0 }
end

local function index(command, referent)
  for _, tag in ipairs(referent and referent.tags or {}) do
    call(command, key('referents', 'tag', tag), referent.id)
  end
end

-- `to` is { owner, definition, tags }, or nil to remove it.
function Referent.set(id, to)
  index('SREM', Referent.get(id))
  if to then
    to.id = id
    index('SADD', to)
    call('HSET', key('referents'), id, cjson.encode(to))
  else
    call('HDEL', key('referents'), id)
  end
  call('HINCRBY', key('referents', 'revisions'), 'referents', 1)
end

function Referent.setUses(schedule, uses)
  for _, id in ipairs(schedule.uses or {}) do
    call('SREM', key('users', id), schedule.name)
  end
  schedule.uses = uses
  for _, id in ipairs(uses or {}) do
    call('SADD', key('users', id), schedule.name)
    call('HINCRBY', key('referents', 'revisions'), 'users', 1)
  end
end
