-- What schedules refer to, by id: `calendar:<name>` or `window:<name>`. Schedules that use one hold
-- a copy of it, so two counters tell an apply whether what it read of either is still current.

local Call = require('storage.call')
local Entries = require('storage.entries')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Set = require('storage.set')
local Values = require('storage.values')

local key = Call.key

local ALL, REVISIONS = key('referents'), key('referents', 'revisions')

---@class CalendarOrWindow
---@field id string
---@field owner string
---@field definition string JSON.
---@field tags string[] The indexes that it can be found by.

---@alias Revisions { definitions: number, users: number }

local CalendarsAndWindows = {}

---@param id string
---@return CalendarOrWindow?
function CalendarsAndWindows.get(id)
  return Json.get(ALL, id, { id = 'string', owner = 'string', definition = 'string', tags = 'table' })
end

---@param tag string
---@return string
function CalendarsAndWindows.tagKey(tag)
  return key('referents', 'tag', tag)
end

---@param id string
function CalendarsAndWindows.ensureTagged(id)
  for _, tag in ipairs((CalendarsAndWindows.get(id) or Values.NONE).tags or Values.NONE) do
    Entries.ensureMember(CalendarsAndWindows.tagKey(tag), id)
  end
end

-- The names of the schedules that use one.
---@param id string
---@return string[]
function CalendarsAndWindows.usersOf(id)
  return Set.members(key('users', id))
end

---@return Revisions
function CalendarsAndWindows.revisions()
  local counters = Hash.all(REVISIONS)
  return { definitions = tonumber(counters.referents) or 0, users = tonumber(counters.users) or 0 }
end

---@param id string
---@param to? CalendarOrWindow Nothing removes it.
function CalendarsAndWindows.set(id, to)
  for _, tag in ipairs((CalendarsAndWindows.get(id) or Values.NONE).tags or Values.NONE) do
    Set.remove(CalendarsAndWindows.tagKey(tag), id)
  end
  if to then
    to.id = id
    for _, tag in ipairs(to.tags) do
      Set.add(CalendarsAndWindows.tagKey(tag), id)
    end
  end
  Hash.set(ALL, id, to and cjson.encode(to))
  Hash.increment(REVISIONS, 'referents', 1)
end

---@param schedule Schedule
---@param uses? string[]
function CalendarsAndWindows.setUses(schedule, uses)
  for _, id in ipairs(schedule.uses or Values.NONE) do
    Set.remove(key('users', id), schedule.name)
  end
  schedule.uses = uses
  for _, id in ipairs(uses or Values.NONE) do
    Set.add(key('users', id), schedule.name)
    Hash.increment(REVISIONS, 'users', 1)
  end
end

return CalendarsAndWindows
