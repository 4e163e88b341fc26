-- Reads the outcomes of a step's children, or as many of them as fit in one reply.
--
--   in   id, step, from, count (of all its children)
--   out  from the place `from` on: each one's outcome as JSON, or false if it has none

local Children = require('model.children')
local Script = require('storage.script')
local Writes = require('storage.writes')

local A_READ, MAX_CHILDREN, MAX_BYTES = 50, 2500, 1024 * 1024

---@param input { id: string, step: string, from: integer, count: integer }
return Script.run(function(input)
  local outcomes, bytes, wanted = {}, 0, math.min(input.count - input.from, MAX_CHILDREN)
  while #outcomes < wanted and bytes < MAX_BYTES do
    local slots = {}
    for index = 1, math.min(A_READ, wanted - #outcomes) do
      slots[index] = string.format('%d ', input.from + #outcomes + index - 1) .. input.step
    end
    for _, outcome in ipairs(Writes.readMany('HMGET', Children.keyOf(input.id), slots)) do
      outcomes[#outcomes + 1], bytes = outcome, bytes + (outcome and #outcome or 0)
    end
  end
  return outcomes
end)
