-- Reads calendars and windows.
--
--   in   ids, tags, usersOf (ids)
--   out  { calendarsAndWindows, users (names of schedules), revisions }

local CalendarsAndWindows = require('model.calendars-and-windows')
local Script = require('storage.script')
local Set = require('storage.set')

---@param input { ids: string[], tags: string[], usersOf: string[] }
return Script.run(function(input)
  local ids, found, users = {}, {}, {}
  for _, id in ipairs(input.ids) do
    ids[id] = true
  end
  for _, tag in ipairs(input.tags) do
    for _, id in ipairs(Set.members(CalendarsAndWindows.tagKey(tag))) do
      ids[id] = true
    end
  end
  for id in pairs(ids) do
    found[#found + 1] = CalendarsAndWindows.get(id)
  end
  for _, id in ipairs(input.usersOf) do
    for _, name in ipairs(CalendarsAndWindows.usersOf(id)) do
      users[#users + 1] = name
    end
  end
  return { calendarsAndWindows = found, users = users, revisions = CalendarsAndWindows.revisions() }
end)
