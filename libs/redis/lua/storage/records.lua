-- Records that are the fields of one hash. Each is decoded once in a call and encoded once at its
-- end, as that costs more than the commands do. So every `get` of one id gives the same table.
-- One that cannot be decoded is set aside, and counts as absent.

local Damage = require('storage.damage')
local Values = require('storage.values')
local Writes = require('storage.writes')

---@class Codec
---@field idField string The field that is not stored, as it is the hash's own field.
---@field encode fun(record: table): string It may spoil the record, which is not used again.
---@field decode fun(stored: string, id: string): table? The record, with its id. For a damaged one it may throw.
---@field shape? Shape What a decoded record must have.

---@class RecordStore
---@field key string
---@field get fun(id: string): any
---@field prefetch fun(ids: string[]) Reads several with one command.
---@field save fun(record: table)
---@field delete fun(id: string)

---@type fun()[]
local flushes = {}

Writes.beforeCommit(function()
  for _, flush in ipairs(flushes) do
    flush()
  end
end)

local pcall = pcall

local Records = {}

-- The codec of a record that is stored as one map, without its id.
---@param idField string
---@param encode fun(record: table): string
---@param decode fun(stored: string): table
---@param shape? Shape
---@return Codec
function Records.mapCodec(idField, encode, decode, shape)
  return {
    shape = shape,
    idField = idField,
    encode = encode,
    decode = function(stored, id)
      local record = decode(stored)
      record[idField] = id
      return record
    end,
  }
end

---@param key string
---@param codec Codec
---@return RecordStore
function Records.open(key, codec)
  local idField, encode, decodeOrThrow, shape = codec.idField, codec.encode, codec.decode, codec.shape

  ---@type table<string, table|false>, table<string, true>
  local known, changed = {}, {}

  ---@param stored string
  ---@param id string
  ---@return table|false
  local function decode(stored, id)
    local readable, record = pcall(decodeOrThrow, stored, id)
    if readable and record and (not shape or Values.fits(record, shape)) then
      return record
    end
    Damage.setAside('unreadable', key, id, stored)
    changed[id] = true
    return false
  end

  flushes[#flushes + 1] = function()
    local written, deleted, size = { 'HSET', key }, { 'HDEL', key }, 2
    for id in pairs(changed) do
      local record = known[id]
      if record then
        record[idField] = nil
        written[size + 1], written[size + 2], size = id, encode(record), size + 2
      else
        deleted[#deleted + 1] = id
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

  return {
    key = key,
    get = function(id)
      local record = known[id]
      if record == nil then
        local stored = Writes.read('HGET', key, id)
        record = stored and decode(stored, id)
        known[id] = record
      end
      return record or nil
    end,
    prefetch = function(ids)
      local unread = {}
      for index = 1, #ids do
        if known[ids[index]] == nil then
          unread[#unread + 1] = ids[index]
        end
      end
      local stored = Writes.readMany('HMGET', key, unread)
      for index = 1, #unread do
        local id, value = unread[index], stored[index]
        known[id] = value and decode(value, id)
      end
    end,
    save = function(record)
      local id = record[idField]
      known[id], changed[id] = record, true
    end,
    delete = function(id)
      known[id], changed[id] = false, true
    end,
  }
end

return Records
