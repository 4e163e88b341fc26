-- Says how runs have ended, and marks those that have not as awaited.
--
--   in   ids
--   out  for each: a Receipt, `open` or `missing`

local Receipts = require('model.receipts')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { ids: string[] }
return Script.run(function(input)
  local answers = {}
  Run.prefetch(input.ids)
  for index, id in ipairs(input.ids) do
    local run = Run.get(id)
    if run and not run.finishedAt and not run.awaited then
      run.awaited = true
      Run.save(run)
    end
    answers[index] = run and (run.finishedAt and Receipts.of(run) or 'open') or Receipts.get(id) or 'missing'
  end
  return answers
end)
