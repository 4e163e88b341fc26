-- What is known of a removed schedule's ticks is kept for a while, so that applying its name again
-- repeats none of them.

local PastRules = require('model.past-rules')
local Schedule = require('model.schedule')
local Successes = require('model.successes')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local KEPT_MS = 90 * 24 * 3600 * 1000

local EXPIRY = Call.key('tombstones', 'expiry')

local Tombstones = {}

---@param marks Watermarks
function Tombstones.leave(marks)
  Watermarks.remove(marks)
  SortedSet.add(EXPIRY, marks.name, Call.now + KEPT_MS)
end

---@param name string
function Tombstones.clear(name)
  SortedSet.remove(EXPIRY, name)
end

---@param limit integer
function Tombstones.expire(limit)
  for _, name in ipairs(SortedSet.upTo(EXPIRY, Call.now, limit)) do
    SortedSet.remove(EXPIRY, name)
    Watermarks.forgetRemoved(name)
    if not Schedule.exists(name) then
      PastRules.delete(name)
      Successes.dropArchive(name)
    end
  end
end

return Tombstones
