-- Whether this partition may decide on an enqueue key or a debounce key, in a ledger that has several.
-- src/key-owners.ts has the whole protocol. A name here is `key:` or `debounce:`, and then the key's own.

local DebounceKey = require('model.debounce-key')
local EnqueueKey = require('model.enqueue-key')
local KeyPointer = require('model.key-pointer')
local Call = require('storage.call')
local Text = require('storage.text')

local RESERVATIONS = Call.key('key-reservation', '')

-- A caller who takes longer than this has only to begin again.
local RESERVATION_MS = 60000

---@class KeyUse
---@field index integer The place in the call of the first run that has the key.
---@field name string
---@field away? true This is not the key's home.
---@field reservation? string One that the home has since answered with a pointer to this partition.
---@field ifHeld? true The run is here only because the key was found to be held here.

local KeyOwner = {}

---@param name string
---@return boolean
function KeyOwner.isHeld(name)
  local kind, own = name:match('^(%a+):(.*)')
  if kind == 'debounce' then
    return DebounceKey.isHeld(own)
  end
  return kind == 'key' and EnqueueKey.holder(own) ~= nil
end

---@param use KeyUse
---@return boolean
local function mayTake(use)
  if use.ifHeld then
    return false
  elseif use.away then
    return use.reservation ~= nil and use.reservation == Text.get(RESERVATIONS .. use.name)
  end
  return not KeyPointer.get(use.name)
end

-- Callers share a reservation, so that those who agree on the partition never undo each other's.
---@param name string
---@param token string
---@return string
local function reserve(name, token)
  local reservation = Text.get(RESERVATIONS .. name) or token
  Text.set(RESERVATIONS .. name, reservation, RESERVATION_MS)
  return reservation
end

-- From now on, whoever has claimed the key for this partition must claim it again.
---@param name string
function KeyOwner.revoke(name)
  Text.delete(RESERVATIONS .. name)
end

-- The keys that cannot be decided here yet. If there is none, the caller must go on to use them all.
---@param uses KeyUse[]
---@param token string A new one, for the reservations that this call makes.
---@return { index: integer, name: string, reservation?: string }[]
function KeyOwner.undecided(uses, token)
  local atHome, undecided = {}, {}
  for _, use in ipairs(uses) do
    atHome[#atHome + 1] = not use.away and use.name or nil
  end
  KeyPointer.prefetch(atHome)
  for _, use in ipairs(uses) do
    if not mayTake(use) and not KeyOwner.isHeld(use.name) then
      local reservation = use.away and not use.ifHeld and reserve(use.name, token) or nil
      undecided[#undecided + 1] = { index = use.index, name = use.name, reservation = reservation }
    end
  end
  for _, use in ipairs(undecided[1] and {} or uses) do
    if use.reservation then
      KeyOwner.revoke(use.name)
    end
  end
  return undecided
end

return KeyOwner
