-- Reads calendars and windows.
--
--   in   ids, tags, usersOf (ids)
--   out  { calendarsAndWindows, users (names of schedules), revisions }

local ids, referents, users = {}, {}, {}
for _, id in ipairs(input.ids) do
  ids[id] = true
end
for _, tag in ipairs(input.tags) do
  for _, id in ipairs(call('SMEMBERS', key('referents', 'tag', tag))) do
    ids[id] = true
  end
end
for id in pairs(ids) do
  referents[#referents + 1] = Referent.get(id)
end
for _, id in ipairs(input.usersOf) do
  for _, name in ipairs(call('SMEMBERS', key('users', id))) do
    users[#users + 1] = name
  end
end
return { calendarsAndWindows = referents, users = users, revisions = Referent.revisions() }
