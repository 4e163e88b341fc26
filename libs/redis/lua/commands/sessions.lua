-- Ends and starts sessions of the dashboard, and tells which of some are live.
--
--   in   any of: stop [id], start { id, ms }, check [id]
--   out  [id], those of `check` that are live

local Call = require('storage.call')
local Script = require('storage.script')
local Text = require('storage.text')

---@param input { stop?: string[], start?: { id: string, ms: number }, check?: string[] }
return Script.run(function(input)
  for _, id in ipairs(input.stop or {}) do
    Text.delete(Call.key('session', id))
  end
  if input.start then
    Text.set(Call.key('session', input.start.id), '1', input.start.ms)
  end
  local live = {}
  for _, id in ipairs(input.check or {}) do
    live[#live + 1] = Text.get(Call.key('session', id)) and id
  end
  return live
end)
