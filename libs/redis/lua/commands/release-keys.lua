-- Gives up those of the keys that no run in this partition holds. See src/key-owners.ts.
--
--   in   names
--   out  for each: whether it is released

local KeyOwner = require('model.key-owner')
local Script = require('storage.script')

---@param input { names: string[] }
return Script.run(function(input)
  local answers = {}
  for index, name in ipairs(input.names) do
    answers[index] = not KeyOwner.isHeld(name)
    if answers[index] then
      KeyOwner.revoke(name)
    end
  end
  return answers
end)
