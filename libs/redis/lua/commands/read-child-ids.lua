-- Reads the ids of the first few children of a step.
--
--   in   id, step, count (how many)
--   out  the ids, which leave out a child with a key that has yet to be made

local Children = require('model.children')
local Script = require('storage.script')

---@param input { id: string, step: string, count: integer }
return Script.run(function(input)
  return Children.firstIds(input.id, input.step, input.count)
end)
