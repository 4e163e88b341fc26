-- Hands out the pointers whose keys may no longer be held. See src/key-owners.ts.
--
--   in   limit
--   out  the pointers

local KeyPointer = require('model.key-pointer')
local Script = require('storage.script')

---@param input { limit: integer }
return Script.run(function(input)
  return KeyPointer.takeDue(input.limit)
end)
