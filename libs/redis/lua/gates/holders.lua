-- A set of the tasks that hold something. It has no expiry of its own, and no counter to leak: a
-- member counts for as long as its task exists.

local Task = require('model.task')
local Set = require('storage.set')

local Holders = {}

-- The holders that belong to other runs than this one.
---@param key string
---@param run Run
---@param onlyLeased? boolean Whether a member counts only for as long as its lease.
---@return Task[]
function Holders.others(key, run, onlyLeased)
  local tasks = {}
  for _, id in ipairs(Set.members(key)) do
    local task = Task.get(id)
    if not task or onlyLeased and not task.lease then
      Set.remove(key, id)
    elseif task.run ~= run.id then
      tasks[#tasks + 1] = task
    end
  end
  return tasks
end

---@param tasks Task[]
---@return string[]
function Holders.runIds(tasks)
  local ids = {}
  for index, task in ipairs(tasks) do
    ids[index] = task.run
  end
  return ids
end

return Holders
