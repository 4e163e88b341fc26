-- Reads a queue's groups: those that are named, or a page of them all, largest backlog first.
--
--   in   queue, and either names, or limit and after? { name, backlog }
--   out  [GroupView], which leaves out a named group that has no record

local viewOf = require('lifecycle.group-view')
local Group = require('model.group')
local Queues = require('model.queues')
local Script = require('storage.script')
local Values = require('storage.values')
local Writes = require('storage.writes')

-- Bisects, as the group that ended the previous page may have moved or gone since.
---@param key string
---@param after { name: string, backlog: integer }
---@return integer
local function rankAfter(key, after)
  local score = Values.digits(-after.backlog)
  local low, high = Writes.read('ZCOUNT', key, '-inf', '(' .. score), Writes.read('ZCOUNT', key, '-inf', score)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if Values.isBefore(after.name, Writes.read('ZRANGE', key, middle, middle)[1]) then
      high = middle
    else
      low = middle + 1
    end
  end
  return low
end

---@param input { queue: string, names?: string[], limit: integer, after?: { name: string, backlog: integer } }
return Script.run(function(input)
  local key, views = Queues.groupsOf(input.queue), {}
  local first = input.after and rankAfter(key, input.after) or 0
  for _, name in ipairs(input.names or Writes.read('ZRANGE', key, first, first + input.limit - 1)) do
    local group = Group.find(input.queue, name)
    views[#views + 1] = group and viewOf(group)
  end
  return views
end)
