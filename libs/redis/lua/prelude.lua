-- The start of every script. The files in lib follow it, then the script itself.
--
--   KEYS[1]  the partition's format record; its hash tag places every other key in the same slot
--   ARGV[1]  the prefix of the partition's keys
--   ARGV[2]  the time in milliseconds, or empty for Redis's own clock
--   ARGV[3]  the script's input, as JSON without nulls
--   ARGV[4]  the store's number of partitions, or empty if the caller has yet to learn it
--
-- scripts.ts declares FORMAT, DEFAULTS and a name for each file in lib.
-- docs/storage.md lists the keys.

local call = redis.call
local input = cjson.decode(ARGV[3])

local now = tonumber(ARGV[2])
if not now then
  local time = call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Checked on every call, so that a process left running through an upgrade touches nothing.
local format = call('HMGET', KEYS[1], 'version', 'partitions', 'createdAt')
if not format[1] then
  format = { FORMAT, ARGV[4] == '' and '1' or ARGV[4], tostring(now) }
  call('HSET', KEYS[1], 'version', format[1], 'partitions', format[2], 'createdAt', format[3])
elseif format[1] == FORMAT and format[2] == '1' and (tonumber(ARGV[4]) or 1) > 1
  and call('EXISTS', ARGV[1] .. 'revision', ARGV[1] .. 'queues') == 0 then
  -- Someone has only looked at this ledger, which should not fix its shape.
  format[2] = ARGV[4]
  call('HSET', KEYS[1], 'partitions', format[2])
elseif format[1] ~= FORMAT or ARGV[4] ~= '' and format[2] ~= ARGV[4] then
  return redis.error_reply('FORMAT ' .. format[1] .. ' ' .. tostring(format[2]))
end

-- Redis keeps nothing between calls, and to define the whole library takes longer than most calls do.
local definitions = {}
local undefined = {
  __index = function(part, name)
    setmetatable(part, nil)
    definitions[part]()
    return part[name]
  end,
}
local function lazily(define)
  local part = setmetatable({}, undefined)
  definitions[part] = define
  return part
end

local function used(part)
  return getmetatable(part) == nil
end

-- Stands in for an absent table, which saves making one. Never written to.
local NONE = {}

-- Runs that reached their outcome in this call, for the caller's log.
local outcomes = {}

-- Tickets whose jobs the calling worker holds. It moves those jobs itself.
local inHand = {}

-- Users' text only ever comes last in a key, so it cannot reach another key.
local base = ARGV[1]
local function key(a, b, c, d)
  if d then
    return base .. a .. ':' .. b .. ':' .. c .. ':' .. d
  elseif c then
    return base .. a .. ':' .. b .. ':' .. c
  end
  return b and base .. a .. ':' .. b or base .. a
end

-- Redis would format a number as a float, which takes longer than the command. Most repeat.
local digitsOf = {}
local function digits(number)
  local text = digitsOf[number] or string.format('%d', number)
  digitsOf[number] = text
  return text
end

local function decode(json)
  return json and cjson.decode(json) or nil
end

local function millis(seconds)
  return math.ceil(seconds * 1000)
end

-- Up to `limit` members of a sorted set whose time has come, oldest first.
local function dueIn(set, limit)
  return call('ZRANGEBYSCORE', set, '-inf', now, 'LIMIT', 0, limit)
end

local function reply(result)
  local repairs = used(Outbox) and Outbox.flush() or NONE
  if used(Records) then
    Records.flush()
  end
  if used(Events) then
    Events.flush()
  end
  return cjson.encode({
    now = now,
    createdAt = format[3],
    partitions = tonumber(format[2]),
    result = result,
    repairs = repairs,
    outcomes = outcomes,
  })
end
