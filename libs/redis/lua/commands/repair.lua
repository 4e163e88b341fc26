-- Takes one short step of a walk over all of a partition's keys, and mends what it finds wrong.
--
--   in   position? (from the step before), dryRun?, again? (after a whole walk)
--        or clear, to forget the notes of damage
--   out  { position? (unless the walk is over), checked (how many entries) }

local Layout = require('lifecycle.layout')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Script = require('storage.script')
local Writes = require('storage.writes')

local ENTRIES_A_STEP = 250
local KEYS_A_SCAN = '250'

local SCANS = { hash = 'HSCAN', zset = 'ZSCAN', set = 'SSCAN' }

---@class WalkPosition
---@field keys { name: string, cursor: string }[] Those that the scan has given, and are still to be checked.
---@field cursor? string The scan's, until it has given all.

-- Checks a page of the key's entries, and moves its cursor on.
---@param place { name: string, cursor: string }
---@param again? boolean
---@return integer # How many it has checked.
local function checkKey(place, again)
  local key, from = Call.key(place.name), place.cursor
  local rule, part = Layout.ruleFor(place.name)
  place.cursor = '0'
  if not rule or not Writes.holds(key, rule[2]) then
    return 1
  elseif rule.whole then
    rule.whole(key, part --[[@as string]])
  end
  local check = again and rule.again or rule.entry
  if not check then
    return 1
  end
  local cursor, page = unpack(Writes.read(SCANS[rule[2]], key, from, 'COUNT', '100'))
  local stride = rule[2] == 'set' and 1 or 2
  for index = 1, #page, stride do
    check(key, page[index], part --[[@as string]])
  end
  place.cursor = cursor
  return 1 + #page / stride
end

---@param position WalkPosition
local function scanKeys(position)
  local pattern = Call.prefix:gsub('%p', '\\%0') .. '*'
  local cursor, keys = unpack(redis.call('SCAN', position.cursor, 'MATCH', pattern, 'COUNT', KEYS_A_SCAN))
  for index, key in ipairs(keys) do
    position.keys[index] = { name = key:sub(#Call.prefix + 1), cursor = '0' }
  end
  position.cursor = cursor ~= '0' and cursor or nil
end

---@param input { position?: WalkPosition, dryRun?: boolean, again?: boolean, clear?: true }
return Script.run(function(input)
  if input.clear then
    Damage.clear()
    return { checked = 0 }
  elseif input.dryRun then
    Writes.discard()
  end
  Damage.reportAll()
  local position, checked = input.position or { keys = {}, cursor = '0' }, 0
  local keys = position.keys
  if not keys[1] then
    scanKeys(position)
  end
  while keys[1] and checked < ENTRIES_A_STEP do
    checked = checked + checkKey(keys[#keys], input.again)
    keys[#keys] = keys[#keys].cursor ~= '0' and keys[#keys] or nil
  end
  return { position = (keys[1] or position.cursor) and position or nil, checked = checked }
end)
