-- In their home partition, points keys at the partitions that are to own them. See src/key-owners.ts.
--
--   in   token (a new one), claims
--   out  for each: true if it is granted, `held` if a run in this partition has the key, or else the
--        pointer that is in the way

local KeyOwner = require('model.key-owner')
local KeyPointer = require('model.key-pointer')
local Call = require('storage.call')
local Script = require('storage.script')

---@class KeyClaim
---@field name string
---@field partition? integer Absent for this one, which needs no pointer.
---@field lastsMs? number How long the key is expected to be held.
---@field replaces? string The version of a pointer whose partition has released the key since it was read.

---@param claim KeyClaim
---@param token string
---@return true|'held'|{ partition: integer, version: string }
local function decide(claim, token)
  local pointer = KeyPointer.get(claim.name)
  if pointer and pointer.partition ~= claim.partition and pointer.version ~= claim.replaces then
    return { partition = pointer.partition, version = pointer.version }
  elseif not claim.partition then
    KeyPointer.delete(claim.name)
  elseif KeyOwner.isHeld(claim.name) then
    return 'held'
  else
    Script.addsWork()
    local endsAt = Call.now + claim.lastsMs
    KeyPointer.set({ name = claim.name, partition = claim.partition, version = token, endsAt = endsAt })
  end
  return true
end

---@param input { token: string, claims: KeyClaim[] }
return Script.run(function(input)
  local answers = {}
  for index, claim in ipairs(input.claims) do
    answers[index] = decide(claim, input.token)
  end
  return answers
end)
