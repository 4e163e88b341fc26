-- Says whether runs with these needs would find a worker.
--
--   in   needs, worker? (to ask of it alone, and not of the live ones)
--   out  for each: false if they would, or { reason, short? (a resource, `isolation` or `queue`) }

local Workers = require('model.workers')
local Script = require('storage.script')

---@param need Placed
---@param worker? Worker
---@return string?, string?
local function refusalOf(need, worker)
  if not worker then
    return Workers.refusalOfAll(need)
  elseif not Workers.takes(worker, need.queue) then
    return 'Unschedulable', 'queue'
  end
  return Workers.refusal(need, worker)
end

---@param input { needs: Placed[], worker?: Worker }
return Script.run(function(input)
  local answers = {}
  for index, need in ipairs(input.needs) do
    local reason, short = refusalOf(need, input.worker)
    answers[index] = reason and { reason = reason, short = short } or false
  end
  return answers
end)
