-- Gathers a call's writes, and sends them once everything has been decided. Redis does not undo a
-- script that fails, so this is what keeps a failure from leaving half a change behind.
--
-- Nothing outside this file may send a command that writes. The other files in this folder let a
-- call read what it has gathered.

local call, try, type, unpack = redis.call, redis.pcall, type, unpack

-- Lua's stack holds about 8,000 values. This is even, so that pairs stay together.
local ARGUMENTS_A_COMMAND = 4000

-- Enough for any command to be well formed.
local ARGUMENTS_CHECKED = 6

local ABSENT = KEYS[2]

local Writes = {
  -- The keys that were found to hold another type than they should. Each has been read as empty.
  ---@type table<string, true>
  ofWrongType = {},
}

---@alias CommandAt fun(index: integer): string, string, ...: string

---@class Batch
---@field size integer
---@field commandsAt CommandAt[]

---@type (string[]|Batch)[]
local commands = {}
local count = 0

---@type table<string, string[]>
local lastByName = {}

-- Sent before the others.
---@type string[][]
local moves = {}

local needsMemory, discarded = false, false

---@type table<string, string|false>
local expectedTypes = {}

---@type fun()[]
local hooks = {}

-- The command's name and key come first. One with too many arguments is sent in parts.
---@param command string[]
function Writes.add(command)
  count = count + 1
  commands[count], lastByName[command[1]] = command, command
end

-- Adds the same commands for each index up to `size`, and saves making a table for each. The
-- functions are called only when it is too late to fail, so they must do no more than look values up.
---@param size integer
---@param ... CommandAt
function Writes.addEach(size, ...)
  if size > 0 then
    count = count + 1
    commands[count] = { size = size, commandsAt = { ... } }
    for _, commandAt in ipairs({ ... }) do
      local example = { commandAt(1) }
      lastByName[example[1]] = example
    end
  end
end

-- Gets a key of the wrong type out of the way.
---@param key string
---@param to string
---@param ttlMs string
function Writes.moveAside(key, to, ttlMs)
  moves[#moves + 1] = { 'RENAME', key, to }
  moves[#moves + 1] = { 'PEXPIRE', to, ttlMs }
end

-- For a call that adds work: a full Redis is to refuse it. Any other call gets through, as it is
-- part of draining the backlog, or writes next to nothing.
function Writes.needMemory()
  needsMemory = true
end

-- For a dry run: the call decides as usual, and writes nothing.
function Writes.discard()
  discarded = true
end

-- Whether Redis is at `maxmemory`. Unlike INFO, this is open to every user.
---@return boolean
function Writes.isFull()
  local reply = try('SET', ABSENT, '', 'XX')
  return type(reply) == 'table' and reply.err:find('OOM', 1, true) ~= nil
end

---@alias KeyType 'string'|'hash'|'list'|'set'|'zset'|'stream'

-- Whether the key exists, with that type.
---@param key string
---@param kind KeyType
---@return boolean
function Writes.holds(key, kind)
  local found = call('TYPE', key).ok
  if found ~= kind and found ~= 'none' then
    Writes.ofWrongType[key] = true
  end
  return found == kind
end

-- Has the key's type checked before the first write.
---@param key string
---@param kind KeyType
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
  local reply = try(command, key, ...)
  if type(reply) ~= 'table' or not reply.err then
    return reply
  elseif not reply.err:find('WRONGTYPE', 1, true) then
    return call(command, key, ...)
  end
  Writes.ofWrongType[key] = true
  return call(command, ABSENT, ...)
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
    for _, value in ipairs(Writes.read(command, key, unpack(names, first, last))) do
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
    -- There may be a sorted set for each run, and a number is a cheaper reply than a type.
    if kind and not (kind == 'zset' and type(try('ZCARD', key)) == 'number') then
      Writes.holds(key, kind)
    end
  end
end

-- These pass over a key of another type, and so need no `expect`. Such a key has nothing to remove,
-- and the only hashes that are written unchecked are BullMQ's jobs, whose work is in the ledger.
local TOLERANT = { ZREM = true, SREM = true, HDEL = true, LREM = true, HSET = true }

---@param reply any To a tolerant command.
local function checkReply(reply)
  if type(reply) == 'table' and not reply.err:find('WRONGTYPE', 1, true) then
    error(reply.err, 0)
  end
end

---@param command string[]
local function send(command)
  if TOLERANT[command[1]] then
    checkReply(try(unpack(command)))
  else
    call(unpack(command))
  end
end

---@param batch Batch
local function sendBatch(batch)
  local commandsAt, isTolerant = batch.commandsAt, {}
  for place, commandAt in ipairs(commandsAt) do
    isTolerant[place] = TOLERANT[commandAt(1)]
  end
  for index = 1, batch.size do
    for place = 1, #commandsAt do
      if isTolerant[place] then
        checkReply(try(commandsAt[place](index)))
      else
        call(commandsAt[place](index))
      end
    end
  end
end

-- An ACL would otherwise refuse a command part-way. Redis 6.2 has no way to ask.
local function checkPermissions()
  local mayRun = redis.acl_check_cmd
  for name, command in pairs(mayRun and lastByName or {}) do
    if not mayRun(unpack(command, 1, math.min(#command, ARGUMENTS_CHECKED))) then
      error("The user executing the script can't run the command " .. name)
    end
  end
end

function Writes.commit()
  if discarded or count == 0 and not moves[1] then
    return
  end
  checkPermissions()
  -- A full Redis judges a script by its first write: it refuses a SET, and lets all follow a DEL.
  -- Neither changes anything here.
  if needsMemory then
    call('SET', ABSENT, '', 'XX')
  else
    call('DEL', ABSENT)
  end
  for _, move in ipairs(moves) do
    call(unpack(move))
  end
  for index = 1, count do
    local command = commands[index]
    if command.size then
      sendBatch(command)
    elseif not command[ARGUMENTS_A_COMMAND] then
      send(command)
    else
      for first = 3, #command, ARGUMENTS_A_COMMAND do
        send({ command[1], command[2], unpack(command, first, math.min(first + ARGUMENTS_A_COMMAND - 1, #command)) })
      end
    end
  end
end

return Writes
