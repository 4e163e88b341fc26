-- What was found wrong with the stored data, as after a torn append-only file or a change by hand.
-- Whoever meets damage notes it here, works round it and goes on. The notes stay until a repair.

local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local NOTES = Call.key('damage')
local NOTES_KEPT = 1000
local SET_ASIDE_MS = Values.digits(30 * 24 * 3600 * 1000)

---@alias DamageKind
---| 'unreadable' # A record cannot be decoded.
---| 'lost' # A record that something refers to is not there.
---| 'inconsistent' # A record disagrees with another.
---| 'stray' # An index has an entry that no record calls for.
---| 'unlisted' # An index lacks an entry that a record calls for.
---| 'wrongType' # A key holds another of Redis's types.

---@class DamageNote
---@field kind DamageKind
---@field key string Without the partition's prefix.
---@field id? string The field or member.
---@field at number

local Damage = {}

-- What this call has met. Only the first note on an entry counts, as the others follow from it.
---@type table<string, DamageNote>
local met = {}

local reportsAll = false

---@param key string
---@return string
local function nameOf(key)
  return key:sub(#Call.prefix + 1)
end

---@param kind DamageKind
---@param key string
---@param id? string
function Damage.note(kind, key, id)
  local place = cjson.encode({ nameOf(key), id })
  met[place] = met[place] or { kind = kind, key = nameOf(key), id = id, at = Call.now }
end

-- Keeps a copy of a hash's field, for a person to look at. The caller deletes the field.
---@param kind DamageKind
---@param key string
---@param id string
---@param stored string
function Damage.setAside(kind, key, id, stored)
  Damage.note(kind, key, id)
  Writes.add({ 'SET', Call.key('set-aside', nameOf(key), id), stored, 'PX', SET_ASIDE_MS })
end

-- Whether this call has met any that is worth a new note.
---@return boolean
function Damage.isNew()
  for place, note in pairs(met) do
    -- What is lost stays lost, and can be met again and again.
    if note.kind ~= 'lost' or Writes.read('HEXISTS', NOTES, place) == 0 and Writes.read('HLEN', NOTES) < NOTES_KEPT then
      return true
    end
  end
  return false
end

-- Has `record` give all that this call meets, even if it has been noted before.
function Damage.reportAll()
  reportsAll = true
end

-- The notes of earlier calls.
---@return DamageNote[]
function Damage.notes()
  local notes = {}
  for _, json in ipairs(Writes.read('HVALS', NOTES)) do
    local readable, note = pcall(cjson.decode, json)
    notes[#notes + 1] = readable and type(note) == 'table' and note.kind and note or nil
  end
  return notes
end

function Damage.clear()
  Writes.add({ 'DEL', NOTES })
end

-- To be called once all else is prepared, which can meet damage too.
---@return DamageNote[] # What no earlier call has noted.
function Damage.record()
  if not next(met) and not next(Writes.ofWrongType) then
    return Values.NONE
  end
  local fresh, room = {}, NOTES_KEPT - Writes.read('HLEN', NOTES)
  for key in pairs(Writes.ofWrongType) do
    Damage.note('wrongType', key)
    Writes.moveAside(key, Call.key('set-aside', nameOf(key)), SET_ASIDE_MS)
  end
  for place, note in pairs(met) do
    if reportsAll or Writes.read('HEXISTS', NOTES, place) == 0 then
      fresh[#fresh + 1] = note
      if #fresh <= room then
        Writes.add({ 'HSET', NOTES, place, cjson.encode(note) })
      end
    end
  end
  return fresh
end

return Damage
