-- Writes for many members at once. They cost less than those of the other files here, but the call
-- cannot read them back.

local Writes = require('storage.writes')

local Bulk = {}

---@param name 'ZREM'|'HDEL'|'LPUSH'|'SADD'
---@param key string
---@param values string[]
function Bulk.send(name, key, values)
  if values[1] then
    Writes.add({ name, key, unpack(values) })
  end
end

---@param name 'ZADD'|'HSET'
---@param key string
---@param firsts string[]|string The scores or the fields. One score can stand for all.
---@param seconds string[]
function Bulk.sendPairs(name, key, firsts, seconds)
  if not seconds[1] then
    return
  end
  local command, only = { name, key }, type(firsts) == 'string' and firsts
  for index = 1, #seconds do
    command[2 * index + 1] = only or firsts[index]
    command[2 * index + 2] = seconds[index]
  end
  Writes.expect(key, name == 'ZADD' and 'zset' or 'hash')
  Writes.add(command)
end

return Bulk
