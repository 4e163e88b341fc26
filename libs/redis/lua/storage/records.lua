-- Records that are the fields of one hash. Each is decoded once in a call and encoded once at its
-- end, as that costs more than the commands do. So every `get` of one id gives the same table.

local Writes = require('storage.writes')

---@class Codec
---@field idField string The field that is not stored, as it is the hash's own field.
---@field encode fun(record: table): string It may spoil the record, which is not used again.
---@field decode fun(stored: string): table

---@class Records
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

---@param key string
---@param codec Codec
---@return Records
return function(key, codec)
  local idField, encode, decode = codec.idField, codec.encode, codec.decode

  ---@type table<string, table|false>, table<string, true>
  local known, changed = {}, {}

  ---@param id string
  ---@param stored string|false
  ---@return table|false
  local function remember(id, stored)
    local record = stored and decode(stored)
    if record then
      record[idField] = id
    end
    known[id] = record
    return record
  end

  flushes[#flushes + 1] = function()
    local written, deleted, size = {}, {}, 0
    for id in pairs(changed) do
      local record = known[id]
      if record then
        record[idField] = nil
        written[size + 1], written[size + 2], size = id, encode(record), size + 2
      else
        deleted[#deleted + 1] = id
      end
    end
    if size > 0 then
      Writes.expect(key, 'hash')
      Writes.add('HSET', key, written)
    end
    if deleted[1] then
      Writes.expect(key, 'hash')
      Writes.add('HDEL', key, deleted)
    end
  end

  return {
    key = key,
    get = function(id)
      local record = known[id]
      if record == nil then
        record = remember(id, Writes.read('HGET', key, id))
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
        remember(unread[index], stored[index])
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
