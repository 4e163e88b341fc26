-- Reads the load and the settings of some queues.
--
--   in   names
--   out  [QueueLoad]

local loadOf = require('lifecycle.queue-load')
local Script = require('storage.script')

---@param input { names: string[] }
return Script.run(function(input)
  local loads = {}
  for index, name in ipairs(input.names) do
    loads[index] = loadOf(name)
  end
  return loads
end)
