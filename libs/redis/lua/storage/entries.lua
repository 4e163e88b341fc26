-- Puts one entry of an index right, and notes that it was wrong.

local Damage = require('storage.damage')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')

local Entries = {}

---@param key string A sorted set's.
---@param member string
---@param score number
---@param anyScore? boolean Whether an entry that is there may keep its own.
function Entries.ensure(key, member, score, anyScore)
  local found = SortedSet.score(key, member)
  if not found or not anyScore and found ~= score then
    Damage.note('unlisted', key, member)
    SortedSet.add(key, member, score)
  end
end

---@param key string A set's.
---@param member string
function Entries.ensureMember(key, member)
  if not Set.has(key, member) then
    Damage.note('unlisted', key, member)
    Set.add(key, member)
  end
end

-- It is no damage if this call has removed the entry itself, since reading it.
---@param key string A sorted set's.
---@param member string
---@param lostFrom? string The hash of its record, if the reason is that this is lost.
function Entries.drop(key, member, lostFrom)
  if SortedSet.score(key, member) then
    Damage.note(lostFrom and 'lost' or 'stray', lostFrom or key, member)
    SortedSet.remove(key, member)
  end
end

---@param key string A set's.
---@param member string
function Entries.dropMember(key, member)
  if Set.has(key, member) then
    Damage.note('stray', key, member)
    Set.remove(key, member)
  end
end

return Entries
