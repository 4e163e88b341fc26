-- Redis strings, as this call has left them.

local Values = require('storage.values')
local Writes = require('storage.writes')

local Text = {}

---@type table<string, string|false>
local changes = {}

---@param key string
---@return string?
function Text.get(key)
  local value = changes[key]
  if value == nil then
    value = Writes.read('GET', key)
  end
  return value or nil
end

---@param key string
---@param value string
---@param ttlMs? number
function Text.set(key, value, ttlMs)
  assert(type(value) == 'string' and (not ttlMs or ttlMs >= 1), 'expected text, and a positive time to live')
  changes[key] = value
  Writes.add(ttlMs and { 'SET', key, value, 'PX', Values.digits(ttlMs) } or { 'SET', key, value })
end

---@param key string
function Text.delete(key)
  changes[key] = false
  Writes.add({ 'DEL', key })
end

---@param key string
---@param by? integer
---@return integer
function Text.increment(key, by)
  local value = (tonumber(Text.get(key)) or 0) + (by or 1)
  Text.set(key, Values.digits(value))
  return value
end

return Text
