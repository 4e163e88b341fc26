-- Where things live; see Store in store.ts.

local Call = require('storage.call')
local Format = require('storage.format')

local Partitions = {
  ---@type integer
  own = tonumber(Call.prefix:match('{(%d+)}')) --[[@as integer]],
}

---@param name string
---@return integer
function Partitions.ofSchedule(name)
  return tonumber(redis.sha1hex(name):sub(1, 8), 16) % Format.partitions
end

---@param id string
---@return integer
function Partitions.ofRun(id)
  if Format.partitions == '1' then
    return 0
  end
  local index = id:match('^run_(%x%x)%x+$')
  return index and tonumber(index, 16) % Format.partitions or Partitions.ofSchedule((id:gsub('%-%d+$', '')))
end

return Partitions
