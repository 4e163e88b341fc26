-- Gathers a call's writes, and sends them once everything has been decided. Redis does not undo a
-- script that fails, so this is what keeps a failure from leaving half a change behind.
--
-- Nothing outside this file may send a command that writes. The other files in this folder let a
-- call read what it has gathered.

local Values = require('storage.values')

local call = redis.call

-- Lua's stack holds about 8,000 values. This is even, so that pairs stay together.
local ARGUMENTS_A_COMMAND = 4000

local Writes = {}

---@type string[], string[], string[][]
local commands, keys, arguments = {}, {}, {}
local count = 0

---@type table<string, string|false>
local expectedTypes = {}

---@type fun()[]
local hooks = {}

-- A list of arguments that is too long for one command is sent in several.
---@param command string
---@param key string
---@param values? string[]
function Writes.add(command, key, values)
  count = count + 1
  commands[count], keys[count], arguments[count] = command, key, values or Values.NONE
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
  for index = 1, count do
    local values = arguments[index]
    for position = 1, #values do
      -- Fails, as Redis would, for anything but a string or a number.
      local _ = values[position] .. ''
    end
  end
  for key, kind in pairs(expectedTypes) do
    local found = kind and call('TYPE', key).ok
    if found ~= kind and found ~= 'none' then
      error('WRONGTYPE ' .. key .. ' is a ' .. found .. ', not a ' .. kind)
    end
  end
end

function Writes.commit()
  for index = 1, count do
    local values = arguments[index]
    if #values <= ARGUMENTS_A_COMMAND then
      call(commands[index], keys[index], unpack(values))
    else
      for first = 1, #values, ARGUMENTS_A_COMMAND do
        call(commands[index], keys[index], unpack(values, first, math.min(first + ARGUMENTS_A_COMMAND - 1, #values)))
      end
    end
  end
end

return Writes
