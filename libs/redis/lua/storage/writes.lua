-- Gathers a call's writes, and sends them once everything has been decided. Redis does not undo a
-- script that fails, so this is what keeps a failure from leaving half a change behind.
--
-- Nothing outside this file may send a command that writes. The other files in this folder let a
-- call read what it has gathered.

local call, try, type, unpack = redis.call, redis.pcall, type, unpack

-- Lua's stack holds about 8,000 values. This is even, so that pairs stay together.
local ARGUMENTS_A_COMMAND = 4000

local Writes = {}

---@type string[][]
local commands = {}
local count = 0

---@type table<string, string|false>
local expectedTypes = {}

---@type fun()[]
local hooks = {}

-- The command's name and key come first. One with too many arguments is sent in parts.
---@param command string[]
function Writes.add(command)
  count = count + 1
  commands[count] = command
end

-- Makes the call fail, before its first write, if the key holds another type.
---@param key string
---@param kind 'hash'|'list'|'set'|'zset'|'stream'
function Writes.expect(key, kind)
  if expectedTypes[key] == nil then
    expectedTypes[key] = kind
  end
end

-- Reads a key with a command for its type, which makes `expect` needless for it.
---@param command string
---@param key string
---@param ... string|number
---@return any
function Writes.read(command, key, ...)
  expectedTypes[key] = false
  return call(command, key, ...)
end

-- Reads many fields or members, with HMGET or ZMSCORE.
---@param command string
---@param key string
---@param names string[]
---@return (string|false)[]
function Writes.readMany(command, key, names)
  local values = names[1] and Writes.read(command, key, unpack(names, 1, math.min(#names, ARGUMENTS_A_COMMAND))) or {}
  for first = ARGUMENTS_A_COMMAND + 1, #names, ARGUMENTS_A_COMMAND do
    local last = math.min(first + ARGUMENTS_A_COMMAND - 1, #names)
    for _, value in ipairs(call(command, key, unpack(names, first, last))) do
      values[#values + 1] = value
    end
  end
  return values
end

-- Hooks run in the reverse of the order in which they were added. A file is loaded after those
-- that it requires, so each hook can still use the layers below it.
---@param hook fun()
function Writes.beforeCommit(hook)
  hooks[#hooks + 1] = hook
end

-- Does all that can fail.
function Writes.prepare()
  for index = #hooks, 1, -1 do
    hooks[index]()
  end
  for key, kind in pairs(expectedTypes) do
    local found = kind and call('TYPE', key).ok
    if found ~= kind and found ~= 'none' then
      error('WRONGTYPE ' .. key .. ' is a ' .. found .. ', not a ' .. kind)
    end
  end
end

-- These pass over a key of another type, and so need no `expect`. Such a key has nothing to remove,
-- and the only hashes that are written unchecked are BullMQ's jobs, whose work is in the ledger.
local TOLERANT = { ZREM = true, SREM = true, HDEL = true, LREM = true, HSET = true }

---@param command string[]
local function send(command)
  if not TOLERANT[command[1]] then
    call(unpack(command))
    return
  end
  local reply = try(unpack(command))
  if type(reply) == 'table' and not reply.err:find('WRONGTYPE', 1, true) then
    error(reply)
  end
end

function Writes.commit()
  for index = 1, count do
    local command = commands[index]
    if not command[ARGUMENTS_A_COMMAND] then
      send(command)
    else
      for first = 3, #command, ARGUMENTS_A_COMMAND do
        send({ command[1], command[2], unpack(command, first, math.min(first + ARGUMENTS_A_COMMAND - 1, #command)) })
      end
    end
  end
end

return Writes
