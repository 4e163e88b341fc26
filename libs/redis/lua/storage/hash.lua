-- Redis hashes, as this call has left them.

local Values = require('storage.values')
local Writes = require('storage.writes')

local NONE = Values.NONE

local Hash = {}

---@type table<string, table<string, string|false>>
local changes = {}

---@type table<string, true>
local cleared = {}

---@type table<string, integer>
local lifetimes = {}

---@param key string
---@param field string
---@return string?
function Hash.get(key, field)
  local value = (changes[key] or NONE)[field]
  if value == nil and not cleared[key] then
    value = Writes.read('HGET', key, field)
  end
  return value or nil
end

---@param key string
---@param field string
---@return boolean
function Hash.has(key, field)
  local value = (changes[key] or NONE)[field]
  if value == nil and not cleared[key] then
    return Writes.read('HEXISTS', key, field) == 1
  end
  return value and true or false
end

---@param key string
---@return table<string, string>
function Hash.all(key)
  local all, flat = {}, cleared[key] and NONE or Writes.read('HGETALL', key)
  for index = 1, #flat, 2 do
    all[flat[index]] = flat[index + 1]
  end
  for field, value in pairs(changes[key] or NONE) do
    all[field] = value or nil
  end
  return all
end

-- In no order.
---@param key string
---@return string[]
function Hash.values(key)
  local values = {}
  for _, value in pairs(Hash.all(key)) do
    values[#values + 1] = value
  end
  return values
end

---@param key string
---@param field string
---@param value? string Nothing deletes the field.
function Hash.set(key, field, value)
  assert(not value or type(value) == 'string', 'expected text')
  local changed = changes[key] or {}
  changes[key], changed[field] = changed, value or false
end

---@param key string
---@param field string
---@param by integer
---@return integer
function Hash.increment(key, field, by)
  local value = (tonumber(Hash.get(key, field)) or 0) + by
  Hash.set(key, field, Values.digits(value))
  return value
end

---@param key string
function Hash.clear(key)
  changes[key], cleared[key] = nil, true
end

-- Makes the whole hash expire, this long after the call.
---@param key string
---@param ms integer
function Hash.expire(key, ms)
  lifetimes[key] = ms
end

Writes.beforeCommit(function()
  for key in pairs(cleared) do
    Writes.add({ 'DEL', key })
  end
  for key, changed in pairs(changes) do
    local written, deleted, size = { 'HSET', key }, { 'HDEL', key }, 2
    for field, value in pairs(changed) do
      if value then
        written[size + 1], written[size + 2], size = field .. '', value, size + 2
      else
        deleted[#deleted + 1] = field
      end
    end
    if written[3] then
      Writes.expect(key, 'hash')
      Writes.add(written)
    end
    if deleted[3] then
      Writes.add(deleted)
    end
  end
  for key, ms in pairs(lifetimes) do
    Writes.add({ 'PEXPIRE', key, Values.digits(ms) })
  end
end)

return Hash
