-- Redis sets, as this call has left them.

local Values = require('storage.values')
local Writes = require('storage.writes')

local Set = {}

-- True for a member that was added, and false for one that was removed.
---@type table<string, table<string, boolean>>
local changes = {}

---@param key string
---@param member string
function Set.add(key, member)
  local changed = changes[key] or {}
  changes[key], changed[member] = changed, true
end

---@param key string
---@param member string
function Set.remove(key, member)
  local changed = changes[key] or {}
  changes[key], changed[member] = changed, false
end

---@param key string
---@param member string
---@return boolean
function Set.has(key, member)
  local change = (changes[key] or Values.NONE)[member]
  if change == nil then
    return Writes.read('SISMEMBER', key, member) == 1
  end
  return change
end

---@param key string
---@return string[]
function Set.members(key)
  local stored, changed = Writes.read('SMEMBERS', key), changes[key]
  if not changed then
    return stored
  end
  local members = {}
  for _, member in ipairs(stored) do
    members[#members + 1] = changed[member] == nil and member or nil
  end
  for member, added in pairs(changed) do
    members[#members + 1] = added and member or nil
  end
  return members
end

Writes.beforeCommit(function()
  for key, changed in pairs(changes) do
    local added, removed
    for member, isAdded in pairs(changed) do
      local command = isAdded and added or not isAdded and removed
      if command then
        command[#command + 1] = member
      elseif isAdded then
        added = { 'SADD', key, member }
        Writes.expect(key, 'set')
        Writes.add(added)
      else
        removed = { 'SREM', key, member }
        Writes.add(removed)
      end
    end
  end
end)

return Set
