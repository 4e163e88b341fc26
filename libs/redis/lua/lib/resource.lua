-- Calendars and windows, by id: `calendar:<name>` or `window:<name>`. Schedules that use one hold
-- a copy of it, so two counters tell an apply whether what it read of either is still current.

function Resource.get(id)
  return decode(call('HGET', key('resources'), id))
end

function Resource.revisions()
  local counters = call('HMGET', key('resources', 'revisions'), 'resources', 'users')
  return { resources = tonumber(counters[1]) or 0, users = tonumber(counters[2]) or 0 }
end

local function index(command, resource)
  for _, tag in ipairs(resource and resource.tags or {}) do
    call(command, key('resources', 'tag', tag), resource.id)
  end
end

-- `to` is { owner, definition, tags }, or nil to remove it.
function Resource.set(id, to)
  index('SREM', Resource.get(id))
  if to then
    to.id = id
    index('SADD', to)
    call('HSET', key('resources'), id, cjson.encode(to))
  else
    call('HDEL', key('resources'), id)
  end
  call('HINCRBY', key('resources', 'revisions'), 'resources', 1)
end

function Resource.setUses(schedule, uses)
  for _, id in ipairs(schedule.uses or {}) do
    call('SREM', key('users', id), schedule.name)
  end
  schedule.uses = uses
  for _, id in ipairs(uses or {}) do
    call('SADD', key('users', id), schedule.name)
    call('HINCRBY', key('resources', 'revisions'), 'users', 1)
  end
end
