-- Writes for many members at once. They cost less than those of the other files here, but the call
-- cannot read them back.

local Values = require('storage.values')
local Writes = require('storage.writes')

local Bulk = {}

---@param name 'ZREM'|'HDEL'|'LPUSH'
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

-- The lowest members, which must leave a sorted set for it to keep to a limit. It throws if those
-- would outnumber the new members, or include any of them.
---@param key string
---@param added integer How many members this call adds.
---@param limit integer
---@return string[]
function Bulk.surplus(key, added, limit)
  local surplus = math.max(Writes.read('ZCARD', key) + added - limit, 0)
  local members = surplus > 0 and Writes.read('ZRANGE', key, '0', Values.digits(surplus - 1)) or Values.NONE
  assert(#members == surplus and surplus <= added)
  return members
end

return Bulk
