-- Conversions that every layer needs.

local Values = {}

-- Stands in for an absent table, which saves making one. Never written to.
---@type table
Values.NONE = {}

---@type table<number, string>
local digitsOf = { [math.huge] = '+inf', [-math.huge] = '-inf' }

-- Redis would format a number as a float, which takes longer than the command. Most repeat.
---@param number number
---@return string
function Values.digits(number)
  local text = digitsOf[number]
  if not text then
    text = string.format('%d', number)
    digitsOf[number] = text
  end
  return text
end

-- The fields that a record must have, with their types.
---@alias Shape table<string, 'string'|'number'|'table'>

---@param record any
---@param shape Shape
---@return boolean
function Values.fits(record, shape)
  if type(record) ~= 'table' then
    return false
  end
  for field, kind in pairs(shape) do
    if type(record[field]) ~= kind then
      return false
    end
  end
  return true
end

-- Redis orders equal scores by bytes, where Lua's own comparison follows the server's locale.
---@param a string
---@param b string
---@return boolean
function Values.isBefore(a, b)
  for index = 1, math.min(#a, #b) do
    if a:byte(index) ~= b:byte(index) then
      return a:byte(index) < b:byte(index)
    end
  end
  return #a < #b
end

---@param seconds number
---@return integer
function Values.millis(seconds)
  return math.ceil(seconds * 1000)
end

---@generic T
---@param map table<T, any>
---@return T[]
function Values.keys(map)
  local keys = {}
  for name in pairs(map) do
    keys[#keys + 1] = name
  end
  return keys
end

return Values
