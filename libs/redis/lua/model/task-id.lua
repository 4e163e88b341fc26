-- A task's id is `<queue>:<job id>`, and the id of a job of ours is made from its run's.

local ESCAPES = { ['%'] = '%25', [':'] = '%3A' }
local UNESCAPES = { ['%25'] = '%', ['%3A'] = ':' }

local TaskId = {}

-- BullMQ refuses colons in ids. Each further task of a parallel run adds `%p` and its number.
---@param run Run
---@param number? integer
---@return string
function TaskId.jobIdFor(run, number)
  local id = run.id
  -- A plain search is much quicker than a pattern, and seldom finds anything.
  if run.schedule and (id:find(':', 1, true) or id:find('%', 1, true)) then
    id = id:gsub('[%%:]', ESCAPES)
  end
  return number and id .. '%p' .. number or id
end

-- The run that a job of ours was added for.
---@param jobId string
---@return string
function TaskId.runIdOf(jobId)
  return jobId:find('%', 1, true) and jobId:gsub('%%p%d+$', ''):gsub('%%..', UNESCAPES) or jobId
end

-- The same, from the id of the job's task.
---@param id string
---@return string
function TaskId.runIdIn(id)
  return TaskId.runIdOf(id:sub((id:find(':', 1, true) or 0) + 1))
end

---@param id string
---@return string queue, string jobId
function TaskId.split(id)
  local colon = id:find(':', 1, true)
  return id:sub(1, colon - 1), id:sub(colon + 1)
end

return TaskId
