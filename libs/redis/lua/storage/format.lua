-- The partition's format record. Every call checks it, so that a process left running through an
-- upgrade touches nothing that it would misread.

local constants = require('constants')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Values = require('storage.values')
local Writes = require('storage.writes')

local stored = Writes.read('HMGET', KEYS[1], 'version', 'partitions', 'createdAt', 'indexCursor')

local Format = {
  key = KEYS[1],
  ---@type number
  version = tonumber(stored[1] or ARGV[5]) or math.huge,
  ---@type string
  partitions = stored[2] or ARGV[4] ~= '' and ARGV[4] or '1',
  ---@type string
  createdAt = stored[3] or Values.digits(Call.now),
  -- How far an upgrade has come in building format 2's indexes, until it is done.
  ---@type string?
  indexCursor = stored[4] or nil,
}

-- Creates the record if there is none.
---@return string? # Why this call must not go on.
function Format.check()
  local readable = Format.version <= constants.FORMAT_VERSION
  if not stored[1] then
    Hash.set(Format.key, 'version', ARGV[5])
    Hash.set(Format.key, 'partitions', Format.partitions)
    Hash.set(Format.key, 'createdAt', Format.createdAt)
  elseif
    readable
    and Format.partitions == '1'
    and (tonumber(ARGV[4]) or 1) > 1
    and redis.call('EXISTS', Call.key('revision'), Call.key('queues')) == 0
  then
    -- Someone has only looked at this ledger, which should not fix its shape.
    Format.partitions = ARGV[4]
    Hash.set(Format.key, 'partitions', Format.partitions)
  elseif not readable or ARGV[4] ~= '' and Format.partitions ~= ARGV[4] then
    return 'FORMAT ' .. stored[1] .. ' ' .. Format.partitions
  end
end

return Format
