-- Small records that are stored as JSON in the fields of a hash. One that cannot be read is set
-- aside, and counts as absent.

local Damage = require('storage.damage')
local Hash = require('storage.hash')
local Values = require('storage.values')

local Json = {}

---@param key string
---@param field string
---@param stored string
---@param shape Shape
---@return any
local function read(key, field, stored, shape)
  local readable, record = pcall(cjson.decode, stored)
  if readable and Values.fits(record, shape) then
    return record
  end
  Damage.setAside('unreadable', key, field, stored)
  Hash.set(key, field, nil)
end

---@param key string
---@param field string
---@param shape Shape
---@return any
function Json.get(key, field, shape)
  local stored = Hash.get(key, field)
  return stored and read(key, field, stored, shape)
end

-- In no order.
---@param key string
---@param shape Shape
---@return any[]
function Json.values(key, shape)
  local records = {}
  for field, stored in pairs(Hash.all(key)) do
    records[#records + 1] = read(key, field, stored, shape)
  end
  return records
end

return Json
