-- What one call of a script was given.
--
--   KEYS[1]  the partition's format record; its hash tag places every other key in the same slot
--   KEYS[2]  a key that never exists. Redis Cluster answers TRYAGAIN while a slot is moving if
--            only some declared keys are present, so no script ever sees half a partition
--   ARGV[1]  the prefix of the partition's keys
--   ARGV[2]  the time in milliseconds, or empty for Redis's own clock
--   ARGV[3]  the script's input, as JSON without nulls
--   ARGV[4]  the ledger's number of partitions, or empty if the caller has yet to learn it
--   ARGV[5]  the format version for a partition that has none yet

local prefix = ARGV[1]

---@return integer
local function readClock()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local Call = {
  prefix = prefix,
  ---@type number
  now = tonumber(ARGV[2]) or readClock(),
  -- If so, a key's time to live says nothing about `now`.
  hasOwnClock = ARGV[2] ~= '',
}

-- Users' text only ever comes last in a key, so it cannot reach another key.
---@param a string
---@param b? string|integer
---@param c? string
---@param d? string
---@return string
function Call.key(a, b, c, d)
  if d then
    return prefix .. a .. ':' .. b .. ':' .. c .. ':' .. d
  elseif c then
    return prefix .. a .. ':' .. b .. ':' .. c
  end
  return b and prefix .. a .. ':' .. b or prefix .. a
end

return Call
