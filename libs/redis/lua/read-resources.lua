-- Reads calendars and windows.
--
--   in   ids, tags, usersOf (ids)
--   out  { resources, users (names of schedules), revisions }

local ids, resources, users = {}, {}, {}
for _, id in ipairs(input.ids) do
  ids[id] = true
end
for _, tag in ipairs(input.tags) do
  for _, id in ipairs(call('SMEMBERS', key('resources', 'tag', tag))) do
    ids[id] = true
  end
end
for id in pairs(ids) do
  resources[#resources + 1] = Resource.get(id)
end
for _, id in ipairs(input.usersOf) do
  for _, name in ipairs(call('SMEMBERS', key('users', id))) do
    users[#users + 1] = name
  end
end
return { resources = resources, users = users, revisions = Resource.revisions() }
