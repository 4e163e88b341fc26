-- Reads schedules in the order of their names. One call looks at a bounded number of them.
--
--   out  { schedules, last? (the last name looked at, unless there are no more) }

local Schedule = require('model.schedule')
local Hash = require('storage.hash')
local Script = require('storage.script')
local Writes = require('storage.writes')

local MAX_LOOKED_AT = 5000

---@class ScheduleQuery
---@field limit integer
---@field after? string
---@field search? string Part of the name, in lower case.
---@field folds? table<string, string> The lower case of letters outside ASCII.
---@field orNeedle? string A text of the definition that will do in place of `search`.
---@field needles string[] Texts that the definition has.

---@param name string
---@param query ScheduleQuery
---@return boolean
local function isFound(name, query)
  local folded = name:lower():gsub('[\194-\244][\128-\191]+', query.folds or {})
  return folded:find(query.search, 1, true) ~= nil
    or query.orNeedle ~= nil and (Hash.get(Schedule.DEFINITIONS, name) or ''):find(query.orNeedle, 1, true) ~= nil
end

---@param name string
---@param query ScheduleQuery
---@return boolean
local function matches(name, query)
  if query.search and not isFound(name, query) then
    return false
  end
  local definition = query.needles[1] and Hash.get(Schedule.DEFINITIONS, name) or ''
  for _, needle in ipairs(query.needles) do
    if not definition:find(needle, 1, true) then
      return false
    end
  end
  return true
end

---@param query ScheduleQuery
return Script.run(function(query)
  local span = (query.search or query.needles[1]) and MAX_LOOKED_AT or query.limit
  local names =
    Writes.read('ZRANGEBYLEX', Schedule.NAMES, query.after and '(' .. query.after or '-', '+', 'LIMIT', 0, span)
  local found, last = {}, names[span]
  for _, name in ipairs(names) do
    found[#found + 1] = matches(name, query) and name or nil
    if #found == query.limit then
      last = name
      break
    end
  end
  local page = Schedule.fittingReply(found)
  return { schedules = Schedule.withDefinitions(page), last = #page < #found and page[#page] or last }
end)
